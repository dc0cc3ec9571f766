amorpha_sources(
  column_roles.cpp device_rows.cpp device_rows.cu file_cursor.cpp files_ahead.cpp history.cpp
  host_rows.cpp numeric_order.cpp row_parser.cpp series.cpp snapshot.cpp supply_cursor.cpp
  table_cells.cpp table_rows.cpp trajectory.cpp)
add_subdirectory(formats)
