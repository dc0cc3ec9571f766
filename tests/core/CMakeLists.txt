amorpha_test(core_tests array_test.cpp batch_test.cpp gpu_files_test.cpp primitives_test.cpp
             primitives_test.cu)

if(AMORPHA_HAS_CUDA)
  # The simulation takes the driver's name, and its functions come before the CUDA runtime's.
  add_library(simulated_driver SHARED simulated_driver.cpp)
  amorpha_configure(simulated_driver)
  set_target_properties(simulated_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
  amorpha_test(device_choice_tests device_choice_test.cpp simulated_runtime.cpp)
  target_link_libraries(device_choice_tests PRIVATE simulated_driver CUDA::cudart_static)
  target_link_options(device_choice_tests PRIVATE LINKER:--allow-multiple-definition
                                                  LINKER:--disable-new-dtags)
endif()
