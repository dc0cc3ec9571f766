if(SKBUILD)
  # A wheel holds the library once, for both the command and the extension.
  add_library(amorpha SHARED)
  target_link_options(amorpha PRIVATE ${AMORPHA_SELF_CONTAINED} LINKER:-Bsymbolic-functions)
  # The cufft extra puts cuFFT beside the package. The toolkit's own copy comes second.
  set(cufft_folders "$ORIGIN/../nvidia/cu13/lib" ${CUDAToolkit_LIBRARY_DIR})
  set_target_properties(amorpha PROPERTIES INSTALL_RPATH "${cufft_folders}"
                                           INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS amorpha DESTINATION amorpha)
else()
  add_library(amorpha STATIC)
endif()
add_library(amorpha::amorpha ALIAS amorpha)
amorpha_configure(amorpha)
target_include_directories(amorpha
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
set_target_properties(amorpha PROPERTIES INTERFACE_COMPILE_FEATURES cxx_std_20)
target_link_libraries(amorpha PRIVATE Threads::Threads $<BUILD_INTERFACE:OpenMP::OpenMP_CXX>
                                      ZLIB::ZLIB Zstandard::zstd
                                      $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>
                                      $<BUILD_INTERFACE:Eigen3::Eigen>
                                      $<BUILD_INTERFACE:amorpha_random123>)

set_target_properties(amorpha PROPERTIES UNITY_BUILD_MODE GROUP)

# Adds sources; the .cu files only to a CUDA build. A module's C++ files are one unity group, but
# the two largest modules are two each, so that several cores share them.
function(amorpha_sources)
  set(together ${ARGN})
  list(FILTER together INCLUDE REGEX "\\.cpp$")
  file(RELATIVE_PATH folder "${PROJECT_SOURCE_DIR}/src" "${CMAKE_CURRENT_SOURCE_DIR}")
  string(REGEX MATCH "^(io/trajectory|particles/|[a-z]+)" group "${folder}")
  string(REPLACE / _ group "${group}")
  set_property(SOURCE ${together} TARGET_DIRECTORY amorpha PROPERTY UNITY_GROUP ${group})
  if(NOT AMORPHA_HAS_CUDA)
    list(FILTER ARGN EXCLUDE REGEX "\\.cu$")
  endif()
  target_sources(amorpha PRIVATE ${ARGN})
  list(FILTER ARGN INCLUDE REGEX "\\.cu$")
  if(ARGN AND folder MATCHES "^(core|particles|io|workflow)")  # See core/batch.hpp.
    set_property(SOURCE ${ARGN} TARGET_DIRECTORY amorpha APPEND
                 PROPERTY COMPILE_DEFINITIONS AMORPHA_JOINS_BATCHES)
  endif()
endfunction()

add_subdirectory(core)
add_subdirectory(particles)
add_subdirectory(sparse)
add_subdirectory(amg)
add_subdirectory(fft)
add_subdirectory(glass)
add_subdirectory(random)
add_subdirectory(evolve)
add_subdirectory(io)
add_subdirectory(workflow)
