amorpha_sources(checks.cpp pairs.cpp reading_options.cpp selection.cpp survey.cpp)
