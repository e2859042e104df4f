#include "cli/output.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "report/text.h"

static void release(Output *output)
{
    free(output->path);
    free(output->temporary);
    *output = (Output){0};
}

bool output_open(Output *output, const char *path, Error *error)
{
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (!*path || (exists && !S_ISREG(old.st_mode))) {
        fail(error, ERROR_INVALID, "cannot write '%s': it is not an ordinary file", path);
        return false;
    }
    char *target = realpath(path, NULL); /* a link stays a link */
    output->path = target ? target : strdup(path);
    output->temporary = text_format("%s.%d.tmp", output->path, getpid());
    unlink(output->temporary); /* which a killed process of the same number may have left */
    output->file = exists && access(path, W_OK) != 0 ? NULL : fopen(output->temporary, "wxe");
    if (output->file && exists)
        fchmod(fileno(output->file), old.st_mode & ALLPERMS);
    if (output->file)
        return true;
    fail(error, ERROR_INVALID, "cannot write %s: %s", path, strerror(errno));
    release(output);
    return false;
}

bool output_check(const char *path, Error *error)
{
    Output output = {0};
    if (!output_open(&output, path, error))
        return false;
    output_discard(&output);
    return true;
}

void output_discard(Output *output)
{
    if (output->file)
        fclose(output->file);
    if (output->temporary)
        unlink(output->temporary);
    release(output);
}

bool output_open_any(Output *output, const char *path, Error *error)
{
    struct stat old;
    if (stat(path, &old) != 0 || S_ISREG(old.st_mode))
        return output_open(output, path, error);
    *output = (Output){.file = fopen(path, "we")};
    if (!output->file)
        return fail(error, ERROR_INVALID, "cannot write %s: %s", path, strerror(errno));
    output->path = strdup(path);
    return true;
}

bool output_commit(Output *output, Error *error)
{
    bool written = !ferror(output->file);
    written = fclose(output->file) == 0 && written &&
              (!output->temporary || rename(output->temporary, output->path) == 0);
    if (!written) {
        fail(error, ERROR_INVALID, "cannot write %s: %s", output->path, strerror(errno));
        if (output->temporary)
            unlink(output->temporary);
    }
    release(output);
    return written;
}
