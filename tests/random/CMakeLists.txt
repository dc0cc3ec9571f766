amorpha_test(random_tests random_test.cpp)
