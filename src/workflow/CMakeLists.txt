amorpha_sources(
  analysis.cpp launcher.cpp options.cpp potential_input.cpp ranks.cpp result_columns.cpp
  side_table.cpp)
add_subdirectory(analyses)
add_subdirectory(evolution)
add_subdirectory(frames)
add_subdirectory(runner)

if(AMORPHA_HAS_MPI)
  amorpha_sources(ranks_mpi.cpp)
  target_link_libraries(amorpha PRIVATE MPI::MPI_CXX)
else()
  amorpha_sources(ranks_absent.cpp)
endif()
