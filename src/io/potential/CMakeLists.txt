amorpha_sources(json_input.cpp pair_table.cpp potential_file.cpp)
