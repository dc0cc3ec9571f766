# Random123 is only headers, and has no CMake package of its own.

find_path(Random123_INCLUDE_DIR Random123/threefry.h)
include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(Random123 REQUIRED_VARS Random123_INCLUDE_DIR)
