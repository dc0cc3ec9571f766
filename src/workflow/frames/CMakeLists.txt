amorpha_sources(
  checks.cpp exchange.cpp input_frame.cpp pairs.cpp pipeline.cpp recovery.cpp selection.cpp
  sharing.cpp survey.cpp walk.cpp)
