amorpha_sources(streams.cpp streams.cu threefry.cpp)
