cmake_minimum_required(VERSION 3.20)
project(heddle VERSION 0.1.0 LANGUAGES C)

set(CMAKE_C_STANDARD 11)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

# The same bits on any host: no contraction. Register rows are read at several widths: no strict aliasing.
add_compile_options(-Wall -Wextra -Wshadow -Wno-unused-parameter -g1 -ffp-contract=off -fno-math-errno
                    -fno-trapping-math -fno-strict-aliasing -fno-semantic-interposition)
add_compile_definitions(_GNU_SOURCE)
include_directories(src)

file(GLOB_RECURSE simulator_sources CONFIGURE_DEPENDS
     src/base/*.c src/exec/*.c src/isa/*.c src/timing/*.c src/device/*.c)
add_library(simulator STATIC ${simulator_sources})
target_link_libraries(simulator PUBLIC m pthread)
