amorpha_sources(
  byte_stream.cpp compression.cpp file.cpp last_row.cpp line_reader.cpp output_file.cpp text.cpp
  write_lock.cpp)
add_subdirectory(evolution)
add_subdirectory(matrix_market)
add_subdirectory(potential)
add_subdirectory(tables)
add_subdirectory(trajectory)
