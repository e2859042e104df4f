# The programs that pytest runs. `make test-programs` builds them.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
add_custom_target(test-programs)

file(GLOB support_sources CONFIGURE_DEPENDS unit/support/*.c)
if(support_sources)
  add_library(unit_support STATIC ${support_sources})
  target_include_directories(unit_support PUBLIC unit)
  set(support unit_support)
endif()

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.c)
foreach(source IN LISTS unit_sources)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${support} simulator cmocka mpfr gmp)
  add_dependencies(test-programs ${name})
endforeach()

add_executable(fake_simulator fake_simulator.c ../src/report/counter_table.c)
target_link_libraries(fake_simulator PRIVATE simulator)
add_dependencies(test-programs fake_simulator)

foreach(name gcn_disassemble ptx_listing step_lane)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE simulator)
  add_dependencies(test-programs ${name})
endforeach()

add_subdirectory(fuzz)

# pytest compiles these itself. The target only tells clang-tidy how.
file(GLOB host_programs CONFIGURE_DEPENDS opencl/*.c gcn/*.c random_programs/*.c ../examples/*.c
     ../examples/opencl/*.c)
add_library(host_programs OBJECT ${host_programs})
target_include_directories(host_programs PRIVATE opencl)
target_compile_options(host_programs PRIVATE -UNDEBUG)
target_compile_definitions(host_programs PRIVATE __HIP_PLATFORM_AMD__)
