amorpha_test(io_tests numbers_test.cpp reading_test.cpp writing_test.cpp)
