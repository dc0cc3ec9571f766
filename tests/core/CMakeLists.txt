amorpha_test(core_tests array_test.cpp primitives_test.cpp primitives_test.cu)
