# A project of its own: cmake -S examples -B build/examples -DCMAKE_PREFIX_PATH=<where amorpha is>
cmake_minimum_required(VERSION 3.22)
project(amorpha_examples LANGUAGES CXX)

if(NOT TARGET amorpha::amorpha)
  find_package(amorpha 0.1 REQUIRED)
endif()

add_executable(mean_d2min mean_d2min.cpp)
target_link_libraries(mean_d2min PRIVATE amorpha::amorpha)
