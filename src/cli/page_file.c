#include "cli/page_file.h"

#include <errno.h>
#include <string.h>

#include "report/page/page.h"

static bool cannot_write(const char *path, Error *error)
{
    return fail(error, ERROR_INVALID, "cannot write %s: %s", path, strerror(errno));
}

FILE *page_file_open(const char *option, const char *path, Error *error)
{
    const char *suffix = strrchr(path, '.');
    if (!suffix || (strcasecmp(suffix, ".html") != 0 && strcasecmp(suffix, ".htm") != 0)) {
        fail(error, ERROR_INVALID, "%s %s: the name must end in .html", option, path);
        return NULL;
    }
    FILE *out = fopen(path, "we");
    if (out)
        page_begin(out);
    else
        cannot_write(path, error);
    return out;
}

bool page_file_close(FILE *out, const char *path, Error *error)
{
    page_end(out);
    bool failed = ferror(out);
    return (fclose(out) == 0 && !failed) || cannot_write(path, error);
}
