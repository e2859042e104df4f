/* Declares the functions that calls.def names, so that each is checked against its row. */
#pragma once

#include "api/opencl/objects.h"

typedef void (*ContextNotify)(const char *message, const void *details, size_t size, void *data);
typedef void (*EventNotify)(cl_event event, cl_int status, void *data);
typedef void (*MemoryNotify)(cl_mem memory, void *data);
typedef void (*ProgramNotify)(cl_program program, void *data);
typedef void (*NativeKernel)(void *arguments);

cl_int api_unload_compiler(void); /* a row needs a parameter */

/* The last parameters of most clEnqueue* calls. */
#define WAIT_LIST_AND_EVENT cl_uint, const cl_event *, cl_event *

#define CALL(name, function, ...) cl_int function(__VA_ARGS__);
#define CREATE(name, type, function, ...) cl_int function(__VA_ARGS__, __typeof__(type) *);
#define QUERY(name, function, ...) cl_int function(__VA_ARGS__, Answer);
#define COUNTED(...)
#define MISSING(...)
#define MISSING_CREATE(...)
#include "api/opencl/calls.def"
#undef CALL
#undef CREATE
#undef QUERY
#undef COUNTED
#undef MISSING
#undef MISSING_CREATE
