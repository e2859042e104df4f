/* The page that `heddle report` or `heddle occupancy` writes. */
#pragma once

#include <stdio.h>

#include "base/error.h"

/* Refuses a name that is not a page's, so that a slip cannot replace another kind of file. */
FILE *page_file_open(const char *option, const char *path, Error *error);
bool page_file_close(FILE *out, const char *path, Error *error);
