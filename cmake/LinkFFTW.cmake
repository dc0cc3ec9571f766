# Sets AMORPHA_FFTW_TARGETS, and the AMORPHA_FFTW_DEFINITIONS that its caller is compiled with.
#
# FFTW's planner is global: others' wisdom and threads change its plans, and fftw_cleanup frees them.
# So we link a copy of the static libraries in which every symbol has our prefix. Unlike hidden
# visibility, that also holds in a program that links the static amorpha and an FFTW of its own.

if(NOT AMORPHA_PRIVATE_FFTW)
  set(AMORPHA_FFTW_TARGETS FFTW::double FFTW::float)
  return()
endif()

function(amorpha_refuse_fftw cause)
  message(FATAL_ERROR "amorpha needs a private copy of FFTW, but ${cause}. Install static, "
    "position-independent libraries with one of:\n"
    "  apt install libfftw3-dev\n"
    "  FFTW's ./configure --with-pic --enable-avx, with and without --enable-float\n"
    "and name their prefix in CMAKE_PREFIX_PATH if it is not the system's. If no other code in your "
    "processes uses FFTW, you can instead set AMORPHA_PRIVATE_FFTW=OFF, for CMake or in pip's "
    "environment.")
endfunction()

if(NOT CMAKE_NM OR NOT CMAKE_OBJCOPY)
  amorpha_refuse_fftw("nm and objcopy, from binutils, were not found")
endif()
set(AMORPHA_FFTW_DIR "${PROJECT_BINARY_DIR}/fftw")
foreach(prefix fftw fftwf)
  string(REPLACE fftw fftw3 name ${prefix})
  find_library(AMORPHA_${name}_ARCHIVE lib${name}.a)
  set(original "${AMORPHA_${name}_ARCHIVE}")
  if(NOT original)
    amorpha_refuse_fftw("lib${name}.a was not found")
  endif()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${original}")

  execute_process(COMMAND "${CMAKE_NM}" --extern-only --defined-only --portability "${original}"
                  OUTPUT_VARIABLE listing ERROR_QUIET COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "\n[A-Za-z0-9_]+ " symbols "${listing}")
  list(REMOVE_DUPLICATES symbols)
  list(TRANSFORM symbols REPLACE "\n(.+) " "\\1 amorpha_\\1\n")
  set(copy "${AMORPHA_FFTW_DIR}/libamorpha_${name}.a")
  file(WRITE "${copy}.names" ${symbols})
  execute_process(COMMAND "${CMAKE_OBJCOPY}" -D "--redefine-syms=${copy}.names" "${original}" "${copy}.new"
                  COMMAND_ERROR_IS_FATAL ANY)
  file(COPY_FILE "${copy}.new" "${copy}" ONLY_IF_DIFFERENT)

  execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -shared -u amorpha_${prefix}_plan_guru64_dft "${copy}"
                          -o "${copy}.new" RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
  file(REMOVE "${copy}.new")
  if(failed)
    unset(AMORPHA_${name}_ARCHIVE CACHE)
    amorpha_refuse_fftw("${original} cannot be linked into a shared library")
  endif()

  add_library(amorpha::${name} STATIC IMPORTED GLOBAL)
  set_target_properties(amorpha::${name} PROPERTIES
    IMPORTED_LOCATION "${copy}" INTERFACE_INCLUDE_DIRECTORIES "${FFTW_INCLUDE_DIR}")
  list(APPEND AMORPHA_FFTW_TARGETS amorpha::${name})
  foreach(function plan_guru64_dft plan_guru64_dft_r2c plan_guru64_dft_c2r
                   execute_dft execute_dft_r2c execute_dft_c2r destroy_plan)
    list(APPEND AMORPHA_FFTW_DEFINITIONS ${prefix}_${function}=amorpha_${prefix}_${function})
  endforeach()
endforeach()
