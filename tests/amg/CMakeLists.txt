amorpha_test(amg_tests solve_test.cpp stages_test.cpp stencil_test.cpp systems_test.cpp)
