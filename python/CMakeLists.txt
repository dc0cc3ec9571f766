find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
amorpha_require(nanobind "python3-nanobind (or: pip install nanobind)" nanobind CONFIG)
if(nanobind_VERSION VERSION_LESS 2.11)  # Earlier ones build, but refuse None for an optional argument.
  message(FATAL_ERROR "nanobind 2.11 or later is needed; run: pip install --upgrade nanobind")
endif()

file(GLOB sources CONFIGURE_DEPENDS bindings/*.cpp)
nanobind_add_module(_core NB_STATIC NB_SUPPRESS_WARNINGS ${sources})
amorpha_configure(_core)
target_link_libraries(_core PRIVATE amorpha::amorpha)
target_link_options(_core PRIVATE ${AMORPHA_SELF_CONTAINED})
set_target_properties(_core PROPERTIES INSTALL_RPATH "$ORIGIN")
set(package "${PROJECT_BINARY_DIR}/python/amorpha")
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${package}")

# stubgen writes _core/*.pyi by importing the extension. It does so from a package that holds nothing
# else, so that the build needs no NumPy. Only a wheel must have the stubs: on Python 3.10, stubgen
# needs typing_extensions, which pip's build has through scikit-build-core.
execute_process(COMMAND "${Python_EXECUTABLE}" -c "import nanobind.stubgen"
                RESULT_VARIABLE lacks_stubgen ERROR_QUIET)
if(AMORPHA_SANITIZE)
  message(STATUS "No type stubs for amorpha._core, as a plain Python cannot load a sanitized extension")
elseif(lacks_stubgen AND NOT SKBUILD)
  message(STATUS "No type stubs for amorpha._core; for mypy, run: pip install typing_extensions")
else()
  set(bare "${CMAKE_CURRENT_BINARY_DIR}/extension_only")
  add_custom_command(TARGET _core POST_BUILD VERBATIM
    COMMAND "${CMAKE_COMMAND}" -E rm -rf "${bare}" "${package}/_core"
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${bare}/amorpha"
    COMMAND "${CMAKE_COMMAND}" -E touch "${bare}/amorpha/__init__.py"
    COMMAND "${CMAKE_COMMAND}" -E create_symlink $<TARGET_FILE:_core> "${bare}/amorpha/$<TARGET_FILE_NAME:_core>"
    COMMAND "${CMAKE_COMMAND}" -E chdir "${bare}" "${Python_EXECUTABLE}" -m nanobind.stubgen --quiet
            --recursive --import "${bare}" --module amorpha._core --output-dir "${package}")
endif()

if(SKBUILD)
  install(TARGETS _core DESTINATION amorpha)
  install(DIRECTORY "${package}/_core" DESTINATION amorpha)
  install(FILES _amorpha_launcher.py DESTINATION .)
else()
  # The build folder gets the package and amorpha-plot too, so that tests need no install:
  # put <build>/python on PYTHONPATH.
  file(GLOB entries CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/amorpha" amorpha/*)
  list(REMOVE_ITEM entries __pycache__)
  file(MAKE_DIRECTORY "${package}")
  foreach(entry IN LISTS entries)
    file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/amorpha/${entry}" "${package}/${entry}" SYMBOLIC)
  endforeach()
  file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/bin/amorpha-plot"
       CONTENT "#!/bin/sh\nPYTHONPATH=\"${PROJECT_BINARY_DIR}/python\" exec \"${Python_EXECUTABLE}\" -m amorpha.plot \"$@\"\n"
       FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
endif()
