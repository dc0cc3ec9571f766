amorpha_sources(
  job.cpp lockstep.cpp replicate_outputs.cpp reports.cpp resume.cpp run_folder.cpp
  saved_run.cpp setup.cpp statistics_file.cpp statistics_layout.cpp)
