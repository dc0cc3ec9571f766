add_executable(amorpha_command
  analysis.cpp command.cpp console.cpp evolve.cpp evolve_analyses.cpp evolve_export.cpp
  evolve_genealogy.cpp evolve_run.cpp evolve_start.cpp evolve_sweep.cpp evolve_table.cpp info.cpp
  linear_system.cpp main.cpp plot.cpp solve.cpp solve_report.cpp)
amorpha_configure(amorpha_command)
amorpha_optimize_lightly(amorpha_command)
target_link_libraries(amorpha_command PRIVATE amorpha::amorpha CLI11::CLI11
                                              nlohmann_json::nlohmann_json)
set_target_properties(amorpha_command PROPERTIES
  OUTPUT_NAME amorpha
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

if(SKBUILD)
  set_target_properties(amorpha_command PROPERTIES INSTALL_RPATH "$ORIGIN/..")
  install(TARGETS amorpha_command DESTINATION amorpha/bin)  # For python/_amorpha_launcher.py.
else()
  set_target_properties(amorpha_command PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS amorpha_command)
endif()
