/* The command's own words, on standard error. */
#pragma once

#include "base/util.h"

/* Prints "heddle: " and a line. Control characters, which may come from any file or program, are left inert.
 */
void say(const char *format, ...) PRINTF_LIKE(1, 2);

/* Whether standard error is a terminal with this run in its foreground. */
bool progress_is_visible(void);

/* Shows a line that the next one replaces. */
void progress_show(char *line);
void progress_clear(void);
