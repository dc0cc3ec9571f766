amorpha_test(amg_tests columns_test.cpp krylov_test.cpp solve_test.cpp stages_test.cpp
             stencil_test.cpp systems_test.cpp)
