# The heddle command, with the reports and the presets.
find_library(inih_library inih REQUIRED)
find_library(jansson_library jansson REQUIRED)
find_library(iberty_library iberty REQUIRED)
find_library(lz4_library lz4 REQUIRED)

file(GLOB preset_files CONFIGURE_DEPENDS ${CMAKE_SOURCE_DIR}/gpus/*.ini)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${preset_files})
foreach(preset_file IN LISTS preset_files)
  cmake_path(GET preset_file STEM LAST_ONLY name)
  file(READ ${preset_file} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" text "${hex}")
  string(APPEND preset_rows "    {\"${name}\", \"${text}\"},\n")
endforeach()
configure_file(presets.c.in presets.c @ONLY)

file(GLOB_RECURSE command_sources CONFIGURE_DEPENDS *.c ../report/*.c)
add_executable(heddle ${command_sources} presets.c)
target_include_directories(heddle PRIVATE ${CMAKE_SOURCE_DIR}/bench)
target_compile_definitions(heddle PRIVATE HEDDLE_VERSION="${PROJECT_VERSION}" HAVE_DECL_BASENAME=1)
target_link_libraries(heddle PRIVATE simulator ${inih_library} ${jansson_library} ${iberty_library} ${lz4_library})

if(sanitizer_library)
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=${sanitizer_library}
                  OUTPUT_VARIABLE sanitizer OUTPUT_STRIP_TRAILING_WHITESPACE)
  target_compile_definitions(heddle PRIVATE SANITIZER_LIBRARY="${sanitizer}")
endif()

# What a part of the command needs besides its sources.
file(GLOB_RECURSE parts CONFIGURE_DEPENDS *.cmake ../report/*.cmake)
foreach(part IN LISTS parts)
  include(${part})
endforeach()
