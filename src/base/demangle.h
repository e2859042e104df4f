/* C++ symbols as the source has them. */
#pragma once

#include <libiberty/demangle.h>

/* `options` are libiberty's. Returns NULL if the symbol is not C++ or its name is too long; otherwise the
 * caller frees it. */
char *demangle(const char *symbol, int options);
