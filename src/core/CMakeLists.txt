amorpha_sources(batch.cpp buffer.cpp cpu_backend.cpp cpu_sort.cpp cuda_primitives.cu error.cpp
                executor.cpp gpu_files.cpp headroom.cpp simd.cpp spelling.cpp transfer.cpp
                version.cpp)

set(cuda_version "")
if(AMORPHA_HAS_CUDA)
  amorpha_sources(cuda_batch.cpp cuda_copy.cpp cuda_devices.cpp cuda_probe.cu cuda_runtime.cpp
                  fiber.cpp)
  target_link_libraries(amorpha PRIVATE CUDA::cudart_static ${CMAKE_DL_LIBS})
  list(JOIN CMAKE_CUDA_ARCHITECTURES " " architectures)
  set(cuda_version "${CUDAToolkit_VERSION} for ${architectures}")
else()
  amorpha_sources(cuda_absent.cpp)
endif()

set(mpi_version "")
if(AMORPHA_HAS_MPI)
  set(mpi_version "${MPI_CXX_VERSION}")
endif()

set_property(SOURCE version.cpp TARGET_DIRECTORY amorpha PROPERTY COMPILE_DEFINITIONS
  AMORPHA_VERSION="${PROJECT_VERSION}"
  AMORPHA_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}"
  AMORPHA_CUDA_VERSION="${cuda_version}"
  AMORPHA_MPI_VERSION="${mpi_version}")
