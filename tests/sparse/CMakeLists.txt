amorpha_test(sparse_tests algebra_test.cpp assembly_order_test.cpp assembly_test.cpp
             complex_test.cpp selection_test.cpp)
