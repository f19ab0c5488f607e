# For FetchContent and add_subdirectory: the core as the static library skein::skein.
# All else is built by meson. .ci/builds checks that the two compile the same files.
cmake_minimum_required(VERSION 3.16)
project(skein LANGUAGES C)

option(SKEIN_HWLOC "Find caches, NUMA nodes and core kinds with hwloc, if it is installed" ON)

find_package(Threads REQUIRED)
find_package(PkgConfig QUIET)
if(SKEIN_HWLOC AND PKG_CONFIG_FOUND)
  pkg_check_modules(skein_hwloc QUIET IMPORTED_TARGET GLOBAL hwloc>=2.4)
endif()

set(sources)
foreach(folder base jobs ecs sched scene walls grid space)
  file(GLOB found CONFIGURE_DEPENDS src/${folder}/*.c)
  list(APPEND sources ${found})
endforeach()
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  list(FILTER sources EXCLUDE REGEX "/platform_posix.c$")
else()
  list(FILTER sources EXCLUDE REGEX "/platform_linux[a-z_]*.c$")
endif()
if(SKEIN_HWLOC AND skein_hwloc_FOUND)
  list(FILTER sources EXCLUDE REGEX "/topology_flat.c$")
  set(hwloc PkgConfig::skein_hwloc)
else()
  list(FILTER sources EXCLUDE REGEX "/(topology_hwloc|core_kinds).c$")
  set(hwloc)
endif()

add_library(skein STATIC ${sources})
add_library(skein::skein ALIAS skein)
add_library(skein::skein_static ALIAS skein)
set_target_properties(skein PROPERTIES C_STANDARD 11 C_EXTENSIONS OFF C_VISIBILITY_PRESET hidden
                                       POSITION_INDEPENDENT_CODE ON)
target_include_directories(skein PUBLIC include PRIVATE src)
target_compile_definitions(skein PRIVATE _POSIX_C_SOURCE=200809L)
target_compile_options(skein PRIVATE -ffp-contract=off -fno-trapping-math -fno-math-errno
                                     -fno-semantic-interposition "$<$<CONFIG:>:-O3>")
target_link_libraries(skein PUBLIC m PRIVATE Threads::Threads ${hwloc})
