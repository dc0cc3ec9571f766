amorpha_test(glass_tests glass_test.cpp)
