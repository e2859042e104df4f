/* What the command's small text files have in common. */
#pragma once

#include <stdio.h>

#include "base/arena.h"
#include "base/error.h"

/* All of the file, with no byte-order mark at its start. Text pasted from a web page has no-break spaces,
 * which look like any other, and become that. Returns NULL for a file that is not text or is too large. */
const char *text_file_read(FILE *file, const char *name, Arena *arena, Error *error);
