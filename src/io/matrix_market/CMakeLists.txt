amorpha_sources(entries.cpp header.cpp reader.cpp writer.cpp)
