amorpha_require(benchmark libbenchmark-dev benchmark)

add_executable(amorpha_benchmarks amg/solve.cpp evolve/generations.cpp evolve/memory.cpp
                                  particles/strain.cpp sparse/assembly.cpp)
amorpha_configure(amorpha_benchmarks)
target_include_directories(amorpha_benchmarks PRIVATE "${PROJECT_SOURCE_DIR}/src"
                                                      "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(amorpha_benchmarks PRIVATE amorpha::amorpha benchmark::benchmark_main Eigen3::Eigen)
set_target_properties(amorpha_benchmarks PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
