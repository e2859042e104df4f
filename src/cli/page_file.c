#include "cli/page_file.h"

#include <string.h>

#include "report/page/page.h"

bool page_file_open(Output *page, const char *option, const char *path, Error *error)
{
    const char *suffix = strrchr(path, '.');
    if (!suffix || (strcasecmp(suffix, ".html") != 0 && strcasecmp(suffix, ".htm") != 0))
        return fail(error, ERROR_INVALID, "%s %s: the name must end in .html", option, path);
    if (!output_open_any(page, path, error))
        return false;
    page_begin(page->file);
    return true;
}

bool page_file_close(Output *page, Error *error)
{
    page_end(page->file);
    return output_commit(page, error);
}
