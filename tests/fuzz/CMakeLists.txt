# One libFuzzer target for each parser. docs/formats.md says how to run them.

# Only what reading needs, as instrumented code is slow to compile.
set(sources
    core/buffer core/cpu_backend core/cpu_sort core/cuda_absent core/executor core/simd
    particles/flips particles/lattice
    io/byte_stream io/column_roles io/duplicate_ids io/extended_xyz io/file io/frame_source io/gsd
    io/gsd_file io/lammps_data io/lammps_dump io/last_row io/line_reader io/row_parser io/series
    io/snapshot io/table io/table_cells io/text io/trajectory)
list(TRANSFORM sources REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/\\0.cpp")
if(AMORPHA_HAS_CUDA)
  message(FATAL_ERROR "The fuzzers run on the CPU: configure with -DAMORPHA_CUDA=OFF")
endif()
add_library(fuzzed_readers STATIC ${sources})
amorpha_configure(fuzzed_readers)
target_include_directories(fuzzed_readers PUBLIC "${PROJECT_SOURCE_DIR}/include"
                           "${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(fuzzed_readers PUBLIC OpenMP::OpenMP_CXX ZLIB::ZLIB Zstandard::zstd)

add_custom_target(fuzzers)
foreach(format lammps_dump lammps_data extended_xyz table gsd)
  add_executable(fuzz_${format} fuzz_reader.cpp)
  amorpha_configure(fuzz_${format})
  target_compile_definitions(fuzz_${format} PRIVATE AMORPHA_FUZZED_FORMAT=${format})
  target_link_libraries(fuzz_${format} PRIVATE fuzzed_readers)
  target_link_options(fuzz_${format} PRIVATE -fsanitize=fuzzer)
  set_target_properties(fuzz_${format} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
  add_dependencies(fuzzers fuzz_${format})
endforeach()
