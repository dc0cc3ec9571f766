amorpha_sources(
  fftw_passes.cpp fftw_plan.cpp
  functions.cpp
  hermitian.cpp
  layout.cpp
  line_plan.cpp lines.cpp
  rows.cpp rows.cu
  transform.cpp)
target_link_libraries(amorpha PRIVATE ${AMORPHA_FFTW_TARGETS})
set_property(SOURCE fftw_plan.cpp TARGET_DIRECTORY amorpha
             PROPERTY COMPILE_DEFINITIONS ${AMORPHA_FFTW_DEFINITIONS})

if(AMORPHA_HAS_CUDA)
  amorpha_sources(columns.cpp columns.cu cufft_layout.cpp cufft_passes.cpp cufft_plan.cpp)
  target_link_libraries(amorpha PRIVATE ${CMAKE_DL_LIBS})
  set_property(SOURCE cufft_plan.cpp TARGET_DIRECTORY amorpha
               PROPERTY COMPILE_OPTIONS "-isystem${AMORPHA_CUFFT_INCLUDE_DIR}")
  if(NOT SKBUILD)  # A wheel's library has the folder in its search path instead.
    set_property(SOURCE cufft_plan.cpp TARGET_DIRECTORY amorpha
                 PROPERTY COMPILE_DEFINITIONS AMORPHA_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
  endif()
endif()
