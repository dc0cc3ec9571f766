amorpha_test(workflow_tests exit_test.cpp job_test.cpp schedule_test.cpp)
