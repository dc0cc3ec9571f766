# Sets AMORPHA_HAS_CUDA from AMORPHA_CUDA, and enables the language if it is on.

set(AMORPHA_HAS_CUDA OFF)
string(TOUPPER "${AMORPHA_CUDA}" cuda_choice)
if(cuda_choice)
  find_program(AMORPHA_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda
               PATH_SUFFIXES bin)
  execute_process(COMMAND nvidia-smi --list-gpus
                  OUTPUT_VARIABLE gpus RESULT_VARIABLE no_gpu ERROR_QUIET)
  if(NOT gpus MATCHES "GPU 0")
    set(no_gpu TRUE)
  endif()
  # A cluster's login node has a scheduler, and builds for GPUs that it does not see.
  find_program(AMORPHA_SCHEDULER NAMES sbatch qsub bsub flux)
  if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX} AND NOT AMORPHA_NVCC)
    if(NOT cuda_choice STREQUAL "AUTO")
      message(FATAL_ERROR "AMORPHA_CUDA is ON, but nvcc was not found. Install the CUDA toolkit "
                          "(12 or later), or set CUDACXX to nvcc's path.")
    elseif(NOT no_gpu OR AMORPHA_SCHEDULER)
      message(WARNING "nvcc was not found, so this build has no GPU code. To get it, put the CUDA "
                      "toolkit on PATH first; on a cluster, load its module.")
    endif()
  elseif(NOT cuda_choice STREQUAL "AUTO" OR NOT no_gpu OR AMORPHA_SCHEDULER)
    set(AMORPHA_HAS_CUDA ON)
  else()
    message(STATUS "amorpha: nvcc was found, but no GPU. For another machine's, set AMORPHA_CUDA=ON")
  endif()
endif()

if(AMORPHA_HAS_CUDA)
  if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
    set(CMAKE_CUDA_COMPILER "${AMORPHA_NVCC}")
  endif()
  if(NOT CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # Machine code for the GPUs at hand, and PTX that the driver compiles for any other.
    set(CMAKE_CUDA_ARCHITECTURES 80-real 90-real)
    if(NOT no_gpu)
      execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                      OUTPUT_VARIABLE capabilities ERROR_QUIET)
      string(REGEX MATCHALL "[0-9]+[.][0-9]" CMAKE_CUDA_ARCHITECTURES "${capabilities}")
      list(TRANSFORM CMAKE_CUDA_ARCHITECTURES REPLACE "[.]([0-9])" "\\1-real")
      list(REMOVE_DUPLICATES CMAKE_CUDA_ARCHITECTURES)
    endif()
    list(APPEND CMAKE_CUDA_ARCHITECTURES 75-virtual)
  endif()
  set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
  enable_language(CUDA)
  if(NOT CMAKE_CUDA20_STANDARD_COMPILE_OPTION)  # CMake before 3.25.2 does not know the flag.
    set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
    set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  endif()
  find_package(CUDAToolkit 12 REQUIRED)
endif()
message(STATUS "amorpha: CUDA ${AMORPHA_HAS_CUDA} (AMORPHA_CUDA=${AMORPHA_CUDA})")
