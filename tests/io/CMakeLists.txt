amorpha_test(io_tests compressed_test.cpp device_text_test.cpp finding_test.cpp
             matrix_market_test.cpp numbers_test.cpp potential_test.cpp reading_test.cpp
             table_reader_test.cpp write_lock_test.cpp writing_test.cpp)
target_link_libraries(io_tests PRIVATE ZLIB::ZLIB)
