amorpha_sources(
  job.cpp lockstep.cpp replicate_outputs.cpp reports.cpp resume.cpp run_folder.cpp setup.cpp
  statistics_file.cpp statistics_layout.cpp)
