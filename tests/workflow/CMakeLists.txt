amorpha_test(workflow_tests evolution_test.cpp exit_test.cpp job_test.cpp plug_in_test.cpp schedule_test.cpp)
