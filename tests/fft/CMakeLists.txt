amorpha_test(fft_tests transform_test.cpp)
