amorpha_test(particles_tests brute_force.cpp geometry_test.cpp rdf_test.cpp search_test.cpp
             strain_test.cpp strain_checks_test.cpp)
