/* printf's formatting, with OpenCL's vector conversions such as %v4hlf, wherever the arguments are kept. */
#pragma once

#include "base/util.h"

#include <stdio.h>

enum { FORMAT_MAX_ELEMENTS = 16, FORMAT_MAX_BYTES = FORMAT_MAX_ELEMENTS * sizeof(uint64_t) };

/* What a conversion expects. A scalar has one element, promoted as in C to 4 or 8 bytes. */
typedef struct {
    unsigned elements, element_bytes;
    bool is_real;
} FormatWanted;

typedef struct FormatArguments FormatArguments;
struct FormatArguments {
    /* Copies the next argument into zeroed `bytes`. Returns the size that its elements turn out to have: 1,
     * 2, 4 or 8, so a real one may be a half, a float or a double. */
    unsigned (*take)(FormatArguments *arguments, FormatWanted wanted, uint8_t bytes[FORMAT_MAX_BYTES]);
    /* The next argument's text, for the formatter to free. NULL for a null pointer. */
    char *(*take_string)(FormatArguments *arguments, size_t most_bytes);
};

/* A conversion that means nothing is printed as written, and takes no argument. */
void format_print(FILE *out, const char *format, FormatArguments *arguments);
