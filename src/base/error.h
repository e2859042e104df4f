/* Errors travel up to whoever can answer them, and are printed once. */
#pragma once

#include "base/util.h"

typedef enum {
    ERROR_NONE,
    ERROR_INVALID,     /* the input is wrong */
    ERROR_UNSUPPORTED, /* the input may be right, but Heddle or the chosen GPU cannot run it */
    ERROR_NOT_FOUND,
    ERROR_NO_MEMORY, /* on the device */
} ErrorKind;

typedef struct {
    ErrorKind kind;
    char message[1024];
} Error;

/* Fills in the error and returns false, for `return fail(...)`. The arguments may include the old message. */
bool fail(Error *error, ErrorKind kind, const char *format, ...) PRINTF_LIKE(3, 4);
