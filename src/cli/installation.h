/* Heddle's own files. They lie around the command, in the same way in a build and when installed. */
#pragma once

#include "base/error.h"

/* Within lib. */
#define CUDA_LIBRARY "libheddle_cudart.so"
#define OPENCL_LIBRARY "opencl/libheddle_opencl.so"
#define HIP_SONAME "libamdhip64.so.5"
#define HIP_LIBRARY "hip/" HIP_SONAME

/* The absolute path of a name such as "lib/", which the caller frees; or NULL. */
char *installation_path(const char *name, Error *error);

bool installation_has_library(const char *name);

/* Names each kind of program that this build cannot run. */
void installation_say_left_out(void);
