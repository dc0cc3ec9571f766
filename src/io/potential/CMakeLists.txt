amorpha_sources(eam_file.cpp eam_style.cpp json_input.cpp pair_table.cpp potential_file.cpp)
