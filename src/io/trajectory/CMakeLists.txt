amorpha_sources(
  column_roles.cpp duplicate_ids.cpp file_cursor.cpp history.cpp images.cpp numeric_order.cpp
  row_parser.cpp series.cpp snapshot.cpp supply_cursor.cpp table_cells.cpp table_rows.cpp
  trajectory.cpp)
add_subdirectory(formats)
