include(CMakePackageConfigHelpers)

set(config_dir "${CMAKE_INSTALL_LIBDIR}/cmake/amorpha")
install(TARGETS amorpha EXPORT amorphaTargets)
if(AMORPHA_PRIVATE_FFTW)
  install(FILES $<TARGET_FILE:amorpha::fftw3> $<TARGET_FILE:amorpha::fftw3f> TYPE LIB)
  install(FILES licenses/FFTW.txt TYPE DOC)
endif()
install(FILES licenses/Eigen.txt TYPE DOC)
install(DIRECTORY include/amorpha TYPE INCLUDE)
install(EXPORT amorphaTargets NAMESPACE amorpha:: DESTINATION "${config_dir}")
configure_package_config_file(cmake/amorphaConfig.cmake.in amorphaConfig.cmake
                              INSTALL_DESTINATION "${config_dir}" PATH_VARS CMAKE_INSTALL_LIBDIR)
write_basic_package_version_file(amorphaConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_BINARY_DIR}/amorphaConfig.cmake"
              "${PROJECT_BINARY_DIR}/amorphaConfigVersion.cmake"
              cmake/FindFFTW.cmake cmake/FindISAL.cmake cmake/FindZstandard.cmake
        DESTINATION "${config_dir}")
