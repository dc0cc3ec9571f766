amorpha_sources(
  byte_stream.cpp column_roles.cpp compression.cpp duplicate_ids.cpp extended_xyz.cpp file.cpp
  frame_source.cpp gsd.cpp gsd_file.cpp json_input.cpp lammps_data.cpp lammps_dump.cpp last_row.cpp
  line_reader.cpp matrix_market_entries.cpp matrix_market_header.cpp matrix_market_reader.cpp
  matrix_market_writer.cpp output_file.cpp pair_table.cpp potential_file.cpp row_parser.cpp
  series.cpp snapshot.cpp table.cpp table_cells.cpp table_headers.cpp table_writer.cpp text.cpp
  trajectory.cpp)
add_subdirectory(evolution)
