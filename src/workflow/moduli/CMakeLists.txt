amorpha_sources(frame.cpp job.cpp json.cpp particles.cpp report.cpp tables.cpp)
