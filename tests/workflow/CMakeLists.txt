amorpha_test(workflow_tests job_test.cpp schedule_test.cpp)
