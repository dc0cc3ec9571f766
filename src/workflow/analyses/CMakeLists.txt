# The registry. An analysis NAME is NAME.cpp or the folder NAME/, and defines NAME_analysis().
set(analyses
  strain
  voronoi
  order
  rdf
  dynamics
  structure_factor
  correlate
  energy
  moduli
  stiffness
  vdos
  summarize
  convert)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.cu)
list(TRANSFORM analyses APPEND _analysis)
list(JOIN analyses ", " makers)
configure_file(registered.cpp.in registered.cpp @ONLY)
amorpha_sources(${sources} "${CMAKE_CURRENT_BINARY_DIR}/registered.cpp")
