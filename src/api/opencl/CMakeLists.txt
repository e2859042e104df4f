find_path(OPENCL_INCLUDE_DIR CL/cl_icd.h)
if(NOT OPENCL_INCLUDE_DIR)
  message(NOTICE "The OpenCL headers were not found, so OpenCL programs will not run. Install opencl-headers.")
  return()
endif()

# The builtins are compiled when a program first needs them, so that building Heddle needs no clang.
file(GLOB builtin_files CONFIGURE_DEPENDS compiler/builtins/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${builtin_files})
foreach(builtin_file IN LISTS builtin_files)
  cmake_path(GET builtin_file FILENAME name)
  file(READ ${builtin_file} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" text "${hex}")
  string(APPEND builtin_rows "    {\"${name}\", \"${text}\"},\n")
endforeach()
configure_file(compiler/builtins.c.in builtins.c @ONLY)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set(folder ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/opencl)
add_library(heddle_opencl SHARED ${sources} builtins.c ${PROJECT_SOURCE_DIR}/src/base/arena.c
            ${PROJECT_SOURCE_DIR}/src/base/config.c ${PROJECT_SOURCE_DIR}/src/base/error.c
            ${PROJECT_SOURCE_DIR}/src/base/util.c)
target_include_directories(heddle_opencl SYSTEM PRIVATE ${OPENCL_INCLUDE_DIR})
target_compile_definitions(heddle_opencl PRIVATE HEDDLE_VERSION="${PROJECT_VERSION}")
target_link_libraries(heddle_opencl PRIVATE heddle_shared m pthread elf iberty msgpackc)
# The loader exports the same names. The exit handler needs the library to stay.
target_link_options(heddle_opencl PRIVATE LINKER:-Bsymbolic LINKER:--version-script=${exports} LINKER:-z,nodelete
                    LINKER:--no-undefined)
set_target_properties(heddle_opencl PROPERTIES LINK_DEPENDS ${exports} LIBRARY_OUTPUT_DIRECTORY ${folder})

# `heddle run` points the system's loader at this folder alone.
file(CONFIGURE OUTPUT ${folder}/heddle.icd CONTENT "libheddle_opencl.so\n")
