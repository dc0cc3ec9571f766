include(FetchContent)
list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}")

# find_package, or a message with the package to install.
macro(amorpha_require package apt conda)
  find_package(${package} QUIET ${ARGN})
  if(NOT ${package}_FOUND)
    message(FATAL_ERROR "${package} was not found. Install it with one of:\n"
                        "  apt install ${apt}\n  conda install ${conda}")
  endif()
endmacro()

# find_package, or a message with what is lost. `has` is the variable that says which.
macro(amorpha_optional package has library loss apt conda)
  find_package(${package} QUIET)
  set(${has} ${${package}_FOUND})
  if(NOT ${package}_FOUND)
    message(STATUS "amorpha: ${library} was not found, so ${loss}. "
                   "To mend that: apt install ${apt}, or conda install ${conda}")
  endif()
endmacro()

# A header-only library: the installed one, else a pinned release. Further arguments go to FetchContent.
macro(amorpha_find_or_fetch package version repository tag apt conda)
  find_package(${package} ${version} QUIET)
  if(NOT ${package}_FOUND)
    message(STATUS "${package} was not found, so it is being downloaded. To build offline: "
                   "apt install ${apt}, or conda install ${conda}")
    FetchContent_Declare(${package} GIT_REPOSITORY ${repository} GIT_TAG ${tag} GIT_SHALLOW ON
                         ${ARGN})
    FetchContent_MakeAvailable(${package})
  endif()
endmacro()

find_package(Threads REQUIRED)
amorpha_require(OpenMP libomp-dev llvm-openmp COMPONENTS CXX)
amorpha_require(ZLIB zlib1g-dev zlib)
amorpha_require(Zstandard libzstd-dev zstd)
amorpha_optional(ISAL AMORPHA_HAS_ISAL ISA-L "gzip input is read three times slower, by zlib"
                 libisal-dev isa-l)
amorpha_optional(BZip2 AMORPHA_HAS_BZIP2 libbz2 "bzip2 input is refused" libbz2-dev bzip2)
amorpha_optional(LibLZMA AMORPHA_HAS_LZMA liblzma "xz input is refused" liblzma-dev xz)
amorpha_require(FFTW libfftw3-dev fftw)
if(AMORPHA_HAS_CUDA)
  # Only the header: the library is loaded on first use.
  find_path(AMORPHA_CUFFT_INCLUDE_DIR cufftXt.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
  if(NOT AMORPHA_CUFFT_INCLUDE_DIR)
    message(FATAL_ERROR "The CUDA toolkit lacks cuFFT. Install it with one of:\n"
      "  apt install libcufft-dev-${CUDAToolkit_VERSION_MAJOR}-${CUDAToolkit_VERSION_MINOR}\n"
      "  conda install libcufft-dev\nor build with AMORPHA_CUDA=OFF.")
  endif()
endif()
amorpha_find_or_fetch(nlohmann_json 3.10 https://github.com/nlohmann/json.git v3.11.3
                      nlohmann-json3-dev nlohmann_json)
amorpha_find_or_fetch(Random123 "" https://github.com/DEShawResearch/random123.git v1.14.0
                      librandom123-dev random123)
add_library(amorpha_random123 INTERFACE IMPORTED)
target_include_directories(amorpha_random123 INTERFACE
  "$<IF:$<BOOL:${Random123_FOUND}>,${Random123_INCLUDE_DIR},${random123_SOURCE_DIR}/include>")
# Eigen's own build would add install rules, so a download is pointed at a folder that has none.
amorpha_find_or_fetch(Eigen3 "" https://gitlab.com/libeigen/eigen.git 3.4.0
                      libeigen3-dev eigen SOURCE_SUBDIR Eigen/src)
if(NOT TARGET Eigen3::Eigen)
  add_library(Eigen3::Eigen INTERFACE IMPORTED)
  target_include_directories(Eigen3::Eigen INTERFACE "${eigen3_SOURCE_DIR}")
endif()
if(AMORPHA_COMMAND)
  amorpha_find_or_fetch(CLI11 2.1 https://github.com/CLIUtils/CLI11.git v2.4.2
                        libcli11-dev cli11)
endif()

set(AMORPHA_HAS_MPI OFF)
set(MPI_CXX_SKIP_MPICXX ON)
string(TOUPPER "${AMORPHA_MPI}" mpi_choice)
if(mpi_choice STREQUAL "AUTO")
  find_package(MPI QUIET COMPONENTS CXX)
elseif(mpi_choice)
  amorpha_require(MPI libopenmpi-dev openmpi COMPONENTS CXX)
endif()
if(mpi_choice AND MPI_FOUND)
  set(AMORPHA_HAS_MPI ON)
endif()
message(STATUS "amorpha: MPI ${AMORPHA_HAS_MPI} (AMORPHA_MPI=${AMORPHA_MPI})")
