amorpha_sources(
  checkpoint.cpp collector.cpp columns.cpp exchange.cpp field_table.cpp job.cpp output_set.cpp
  pipeline.cpp plan.cpp processor.cpp recovery.cpp registry.cpp schedule.cpp shared_writing.cpp
  sharing.cpp statistics.cpp tables.cpp)
