amorpha_sources(checks.cpp lazy_snapshot.cpp pairs.cpp reading_options.cpp selection.cpp survey.cpp)
