cmake_minimum_required(VERSION 3.16)
project(host CXX)
set(CMAKE_CXX_STANDARD 17)

find_package(skein 0.1 REQUIRED)
find_package(TBB REQUIRED)

add_executable(host host.cpp)
target_link_libraries(host skein::sim_static TBB::tbb TBB::tbbmalloc)
