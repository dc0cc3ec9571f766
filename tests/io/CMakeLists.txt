amorpha_test(io_tests matrix_market_test.cpp numbers_test.cpp potential_test.cpp reading_test.cpp
             table_reader_test.cpp write_lock_test.cpp writing_test.cpp)
