file(GLOB sources CONFIGURE_DEPENDS *.cpp)
amorpha_test(particles_tests ${sources})
