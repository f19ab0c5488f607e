cmake_minimum_required(VERSION 3.16)
project(simulator CXX)
set(CMAKE_CXX_STANDARD 17)

find_package(skein 0.1 REQUIRED)
find_package(TBB REQUIRED)

add_executable(simulator simulator.cpp)
target_link_libraries(simulator skein::sim TBB::tbb TBB::tbbmalloc)
