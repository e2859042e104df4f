# The microbenchmarks, as an OpenCL, a CUDA and a HIP program. Each is built if its toolkit is there.
set(folder ${CMAKE_BINARY_DIR}/libexec)
file(GLOB headers CONFIGURE_DEPENDS *.h kernels/*.h)
# They are ordinary programs, which the sanitizers have nothing to do with.
set_directory_properties(PROPERTIES COMPILE_OPTIONS "-Wall;-Wextra;-Wshadow;$<$<BOOL:${HEDDLE_WERROR}>:-Werror>" LINK_OPTIONS "")
add_library(micro STATIC caches.c core.c main.c streams.c timing.c)

find_library(opencl_library OpenCL)
if(OPENCL_INCLUDE_DIR AND opencl_library)
  add_executable(micro-opencl device_opencl.c)
  set_source_files_properties(device_opencl.c PROPERTIES OBJECT_DEPENDS "${headers}")
  target_compile_definitions(micro-opencl PRIVATE KERNELS="${CMAKE_CURRENT_SOURCE_DIR}/kernels")
  target_include_directories(micro-opencl SYSTEM PRIVATE ${OPENCL_INCLUDE_DIR})
  target_link_libraries(micro-opencl PRIVATE micro ${opencl_library})
  set_target_properties(micro-opencl PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${folder})
endif()

function(add_micro api compiler)
  add_custom_command(OUTPUT device_${api}.o
                     COMMAND ${compiler} -O2 ${ARGN} -c ${CMAKE_CURRENT_SOURCE_DIR}/device_cuda.cu -o device_${api}.o
                     DEPENDS device_cuda.cu ${headers})
  add_custom_command(OUTPUT ${folder}/micro-${api}
                     COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}
                     COMMAND ${compiler} ${ARGN} device_${api}.o -L. -lmicro -o ${folder}/micro-${api}
                     DEPENDS device_${api}.o micro)
  add_custom_target(micro-${api}-program ALL DEPENDS ${folder}/micro-${api})
endfunction()

if(NVCC)
  add_micro(cuda ${NVCC})
endif()
find_program(HIPCC hipcc)
set(HEDDLE_HIP_PROCESSORS "gfx803;gfx90a" CACHE STRING "The processors that the microbenchmarks are built for")
if(HIPCC)
  list(TRANSFORM HEDDLE_HIP_PROCESSORS PREPEND --offload-arch= OUTPUT_VARIABLE architectures)
  # Otherwise hipcc builds for NVIDIA wherever it finds nvcc but no plain clang++.
  add_micro(hip "${CMAKE_COMMAND};-E;env;HIP_PLATFORM=amd;${HIPCC}" ${architectures})
endif()
