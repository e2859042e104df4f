cmake_minimum_required(VERSION 3.21)
project(heddle VERSION 0.1.0 LANGUAGES C)

option(HEDDLE_WERROR "Treat warnings as errors" OFF)
option(HEDDLE_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
option(HEDDLE_SANITIZE_THREADS "Build with ThreadSanitizer" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

# The same bits on any host: no contraction. Register rows are read at several widths: no strict aliasing.
add_compile_options(-Wall -Wextra -Wshadow -Wno-unused-parameter -g1 -ffp-contract=off -fno-math-errno
                    -fno-trapping-math -fno-strict-aliasing -fno-semantic-interposition)
add_compile_definitions(_GNU_SOURCE)
include_directories(src include)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  # Lane masks are counted for every instruction, and x86-64 processors have had this since 2008.
  add_compile_options(-mpopcnt)
endif()
if(HEDDLE_WERROR)
  add_compile_options(-Werror)
endif()
if(HEDDLE_SANITIZE)
  set(CMAKE_C_FLAGS_RELEASE -O1) # which also keeps the assertions
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
  set(sanitizer_library libasan.so)
elseif(HEDDLE_SANITIZE_THREADS)
  set(CMAKE_C_FLAGS_RELEASE -O1)
  add_compile_options(-fsanitize=thread)
  add_link_options(-fsanitize=thread)
  set(sanitizer_library libtsan.so)
endif()

# Everything below the APIs. The command and the unit tests take what they need from the archive.
file(GLOB_RECURSE simulator_sources CONFIGURE_DEPENDS
     src/base/*.c src/exec/*.c src/isa/*.c src/timing/*.c src/tools/*.c src/device/*.c)
add_library(simulator STATIC ${simulator_sources})
target_link_libraries(simulator PUBLIC m pthread iberty dw elf msgpackc)

# The one simulator of a process, shared by the API libraries. It is preloaded into the user's program, so it
# exports only their interface and calls only its own functions.
add_library(heddle_shared SHARED $<TARGET_OBJECTS:simulator> src/api/process.c)
set(exports ${CMAKE_SOURCE_DIR}/src/device/exports.map)
set_target_properties(heddle_shared PROPERTIES OUTPUT_NAME heddle LINK_DEPENDS ${exports})
target_link_libraries(heddle_shared PRIVATE m pthread iberty dw elf msgpackc)
target_link_options(heddle_shared PRIVATE LINKER:-Bsymbolic LINKER:--version-script=${exports})

file(GLOB api_lists CONFIGURE_DEPENDS src/api/*/CMakeLists.txt)
foreach(api_list IN LISTS api_lists)
  cmake_path(GET api_list PARENT_PATH api)
  add_subdirectory(${api})
endforeach()

add_subdirectory(src/cli)
add_subdirectory(bench/micro)
add_subdirectory(packaging)
add_subdirectory(tests EXCLUDE_FROM_ALL)
