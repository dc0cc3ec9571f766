amorpha_sources(
  column_roles.cpp duplicate_ids.cpp extended_xyz.cpp frame_source.cpp gsd.cpp gsd_file.cpp
  history.cpp images.cpp lammps_data.cpp lammps_dump.cpp numeric_order.cpp plain_table.cpp
  row_parser.cpp series.cpp snapshot.cpp table_cells.cpp table_guesses.cpp trajectory.cpp)
