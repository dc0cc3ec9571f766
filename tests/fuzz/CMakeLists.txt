# One libFuzzer target for each parser. docs/formats.md says how to run them.

if(AMORPHA_HAS_CUDA)
  message(FATAL_ERROR "The fuzzers run on the CPU: configure with -DAMORPHA_CUDA=OFF")
endif()

# Only what reading needs, as instrumented code is slow to compile.
function(fuzzed_library name)
  list(TRANSFORM ARGN REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/\\0.cpp" OUTPUT_VARIABLE sources)
  add_library(${name} STATIC ${sources})
  amorpha_configure(${name})
  target_include_directories(${name} PUBLIC "${PROJECT_SOURCE_DIR}/include"
                             "${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}/tests")
  target_link_libraries(${name} PUBLIC OpenMP::OpenMP_CXX ZLIB::ZLIB Zstandard::zstd)
endfunction()
fuzzed_library(fuzzed_text
  core/buffer core/cpu_backend core/cuda_absent core/executor core/headroom core/simd
  io/byte_stream io/file io/last_row io/line_reader io/text)
set(readers column_roles duplicate_ids extended_xyz frame_source gsd gsd_file lammps_data
            lammps_dump plain_table row_parser series snapshot table_cells trajectory)
list(TRANSFORM readers PREPEND io/trajectory/)
fuzzed_library(fuzzed_readers core/cpu_sort particles/flips particles/lattice ${readers})
fuzzed_library(fuzzed_market io/matrix_market/entries io/matrix_market/header)
fuzzed_library(fuzzed_parameters
  evolve/model evolve/parameters io/evolution/parameter_file)
fuzzed_library(fuzzed_potential glass/elastic/potential
  io/potential/json_input io/potential/pair_table io/potential/potential_file)
target_link_libraries(fuzzed_potential PRIVATE nlohmann_json::nlohmann_json)

add_custom_target(fuzzers)
function(fuzzer name source library)
  add_executable(${name} ${source})
  amorpha_configure(${name})
  target_link_libraries(${name} PRIVATE ${library} fuzzed_text)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
  add_dependencies(fuzzers ${name})
endfunction()
foreach(format lammps_dump lammps_data extended_xyz table gsd)
  fuzzer(fuzz_${format} fuzz_reader.cpp fuzzed_readers)
  target_compile_definitions(fuzz_${format} PRIVATE AMORPHA_FUZZED_FORMAT=${format})
endforeach()
fuzzer(fuzz_matrix_market fuzz_matrix_market.cpp fuzzed_market)
fuzzer(fuzz_parameters fuzz_parameters.cpp fuzzed_parameters)
fuzzer(fuzz_potential fuzz_potential.cpp fuzzed_potential)
