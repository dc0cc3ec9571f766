amorpha_sources(
  byte_stream.cpp compression.cpp file.cpp gsd.cpp gsd_file.cpp json_input.cpp last_row.cpp
  line_reader.cpp output_file.cpp pair_table.cpp potential_file.cpp text.cpp)
add_subdirectory(evolution)
add_subdirectory(matrix_market)
add_subdirectory(tables)
add_subdirectory(trajectory)
