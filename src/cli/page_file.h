/* The page that `heddle report` or `heddle occupancy` writes. */
#pragma once

#include "cli/output.h"

/* Refuses a name that is not a page's, so that a slip cannot replace another kind of file. */
bool page_file_open(Output *page, const char *option, const char *path, Error *error);
bool page_file_close(Output *page, Error *error);
