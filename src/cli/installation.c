#include "cli/installation.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/console.h"
#include "report/text.h"

char *installation_path(const char *name, Error *error)
{
    char *command = realpath("/proc/self/exe", NULL);
    if (!command) {
        fail(error, ERROR_INVALID, "cannot find Heddle's files: /proc/self/exe: %s", strerror(errno));
        return NULL;
    }
    char *path = text_format("%s/%s", dirname(dirname(command)), name);
    free(command);
    return path;
}

bool installation_has_library(const char *name)
{
    Error error;
    char *within = text_format("lib/%s", name), *path = installation_path(within, &error);
    bool exists = path && access(path, R_OK) == 0;
    free(path);
    free(within);
    return exists;
}

void installation_say_left_out(void)
{
    static const struct {
        const char *name, *library;
    } apis[] = {{"CUDA", CUDA_LIBRARY}, {"OpenCL", OPENCL_LIBRARY}, {"HIP", HIP_LIBRARY}};
    for (size_t i = 0; i < COUNT_OF(apis); i++)
        if (!installation_has_library(apis[i].library))
            say("%s support was left out of this build, which found no %s headers; see docs/install.md",
                apis[i].name, apis[i].name);
}
