#include "cli/environment.h"

#include <stdlib.h>
#include <string.h>

#include "base/session_protocol.h"
#include "cli/installation.h"
#include "report/text.h"

#define DRIVER_LIBRARY "libcuda.so.1"
#define COMPILERS_LIBRARY "libheddle_compilers.so"

static void prepend(const char *variable, const char *folder, const char *name)
{
    const char *old = getenv(variable);
    char *value = old && *old ? text_format("%s%s:%s", folder, name, old) : text_format("%s%s", folder, name);
    setenv(variable, value, true);
    free(value);
}

static void add_cuda(const char *folder)
{
    if (!installation_has_library(CUDA_LIBRARY))
        return;
    /* LD_PRELOAD splits at spaces, but LD_LIBRARY_PATH does not. */
    bool has_space = strchr(folder, ' ');
    if (has_space)
        prepend("LD_LIBRARY_PATH", folder, "");
    prepend("LD_PRELOAD", has_space ? "" : folder, COMPILERS_LIBRARY);
    prepend("LD_PRELOAD", has_space ? "" : folder, has_space ? DRIVER_LIBRARY : "cuda/" DRIVER_LIBRARY);
    prepend("LD_PRELOAD", has_space ? "" : folder, CUDA_LIBRARY);
    prepend("LD_LIBRARY_PATH", folder, "cuda");
    prepend("PYTHONPATH", folder, "python"); /* its sitecustomize adapts Triton */
}

/* The loader reads the drivers' names from one folder, so the program sees no other platform. */
static void add_opencl(const char *folder)
{
    char *drivers = text_format("%sopencl/", folder);
    setenv("OCL_ICD_VENDORS", drivers, true);
    free(drivers);
    unsetenv("OCL_ICD_FILENAMES");
    prepend("LD_LIBRARY_PATH", folder, "opencl");
}

/* Once preloaded, it satisfies every request for its soname, whatever search path the program has. */
static void add_hip(const char *folder)
{
    if (!installation_has_library(HIP_LIBRARY))
        return;
    bool has_space = strchr(folder, ' ');
    prepend("LD_LIBRARY_PATH", folder, "hip");
    prepend("LD_PRELOAD", has_space ? "" : folder, has_space ? HIP_SONAME : HIP_LIBRARY);
}

static bool add_libraries(const char *folder, Error *error)
{
    if (strpbrk(folder, ":;$"))
        return fail(
            error, ERROR_UNSUPPORTED,
            "the dynamic linker cannot load libraries from %s; move Heddle to a path without ':', ';' or '$'",
            folder);
    add_opencl(folder);
    add_hip(folder);
    add_cuda(folder);
#ifdef SANITIZER_LIBRARY
    /* The sanitizer must be loaded first. What the program itself leaks is not Heddle's concern. */
    prepend("LD_PRELOAD", "", SANITIZER_LIBRARY);
    prepend("ASAN_OPTIONS", "", "detect_leaks=0");
#endif
    return true;
}

bool environment_prepare(const char *session_name, Error *error)
{
    setenv(SESSION_VARIABLE, session_name, true);
    char *folder = installation_path("lib/", error);
    bool added = folder && add_libraries(folder, error);
    free(folder);
    return added;
}
