amorpha_test(glass_tests elastic_test.cpp embedded_test.cpp glass_test.cpp)
