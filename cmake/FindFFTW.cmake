# Defines FFTW::double and FFTW::float. Not every distribution ships FFTW's own CMake package.

find_path(FFTW_INCLUDE_DIR fftw3.h)
find_library(FFTW_double_LIBRARY fftw3)
find_library(FFTW_float_LIBRARY fftw3f)
include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(FFTW
  REQUIRED_VARS FFTW_double_LIBRARY FFTW_float_LIBRARY FFTW_INCLUDE_DIR)
foreach(precision double float)
  if(FFTW_FOUND AND NOT TARGET FFTW::${precision})
    add_library(FFTW::${precision} UNKNOWN IMPORTED)
    set_target_properties(FFTW::${precision} PROPERTIES
      IMPORTED_LOCATION "${FFTW_${precision}_LIBRARY}"
      INTERFACE_INCLUDE_DIRECTORIES "${FFTW_INCLUDE_DIR}")
  endif()
endforeach()
