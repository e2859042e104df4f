#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

bool fail(Error *error, ErrorKind kind, const char *format, ...)
{
    Error made = {.kind = kind};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(made.message, sizeof made.message, format, arguments);
    va_end(arguments);
    *error = made;
    return false;
}
