amorpha_sources(headers.cpp writer.cpp)
