amorpha_sources(
  block_triangle.cpp complex_stages.cpp direct.cpp factors.cpp layout.cpp matching.cpp prepare.cpp
  reports.cpp rows.cpp rows.cu saddle_point.cpp)

# Keeps Eigen, and the macros that configure it, from the other files.
set_property(SOURCE factors.cpp TARGET_DIRECTORY amorpha PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
