amorpha_sources(headers.cpp reader.cpp writer.cpp)
