file(GLOB sources CONFIGURE_DEPENDS *.cpp)
amorpha_test(workflow_tests ${sources})
