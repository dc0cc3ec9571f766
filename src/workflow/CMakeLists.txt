amorpha_sources(
  checkpoint.cpp correlation_job.cpp frame_checks.cpp frame_exchange.cpp frame_pairs.cpp
  frame_sharing.cpp frame_walk.cpp input_frame.cpp moduli_frame.cpp moduli_job.cpp moduli_json.cpp
  moduli_particles.cpp moduli_report.cpp moduli_tables.cpp output_set.cpp pipeline.cpp ranks.cpp
  selection.cpp side_table.cpp survey.cpp)
add_subdirectory(averages)
add_subdirectory(evolution)
add_subdirectory(strain)

if(AMORPHA_HAS_MPI)
  amorpha_sources(ranks_mpi.cpp)
  target_link_libraries(amorpha PRIVATE MPI::MPI_CXX)
else()
  amorpha_sources(ranks_absent.cpp)
endif()
