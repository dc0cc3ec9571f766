amorpha_sources(columns.cpp job.cpp options.cpp processor.cpp results.cpp tables.cpp)
