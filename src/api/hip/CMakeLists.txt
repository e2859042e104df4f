find_path(HIP_INCLUDE_DIR hip/hip_runtime_api.h HINTS ENV HIP_PATH PATHS /opt/rocm PATH_SUFFIXES include)
if(NOT HIP_INCLUDE_DIR)
  message(NOTICE "The HIP headers were not found, so HIP programs will not run. `scripts/setup hip` installs them.")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c ../common/*.c)
set(versions ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
add_library(amdhip64 SHARED ${sources} ${PROJECT_SOURCE_DIR}/src/base/config.c
            ${PROJECT_SOURCE_DIR}/src/base/error.c ${PROJECT_SOURCE_DIR}/src/base/util.c)
target_compile_definitions(amdhip64 PRIVATE DIALECT="api/hip/dialect.h" __HIP_PLATFORM_AMD__)
target_include_directories(amdhip64 SYSTEM PRIVATE ${HIP_INCLUDE_DIR})
target_link_libraries(amdhip64 PRIVATE heddle_shared pthread ${CMAKE_DL_LIBS})
target_link_options(amdhip64 PRIVATE LINKER:--version-script=${versions} LINKER:--no-undefined)
set_target_properties(amdhip64 PROPERTIES SOVERSION 5 LINK_DEPENDS ${versions}
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/hip)
