amorpha_sources(engine.cpp kernels.cpp kernels.cu pace.cpp select_rows.cpp slot_store.cpp)
