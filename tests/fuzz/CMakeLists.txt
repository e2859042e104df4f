# The parsers' entry points, under libFuzzer and under a driver that any compiler can build.
add_library(command_parts STATIC $<FILTER:$<TARGET_OBJECTS:heddle>,EXCLUDE,/main\\.c>)
set_target_properties(command_parts PROPERTIES LINKER_LANGUAGE C)
target_link_libraries(command_parts PUBLIC $<TARGET_PROPERTY:heddle,LINK_LIBRARIES>)

add_library(fuzz_targets STATIC device_code.c mutate.c targets.c text_files.c)
target_link_libraries(fuzz_targets PUBLIC command_parts)

add_executable(fuzz_slice slice.c)
target_link_libraries(fuzz_slice PRIVATE fuzz_targets)
add_dependencies(test-programs fuzz_slice)

add_executable(fuzzer libfuzzer.c)
target_link_libraries(fuzzer PRIVATE fuzz_targets)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
