#include "base/util.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *checked(void *memory)
{
    if (!memory) {
        fputs("heddle: the host is out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *allocate(size_t count, size_t size) { return checked(calloc(count ? count : 1, size ? size : 1)); }

void *allocate_aligned(size_t size)
{
    size = round_up(size ? size : 1, HOST_CACHE_LINE);
    return memset(checked(aligned_alloc(HOST_CACHE_LINE, size)), 0, size);
}

void *reallocate(void *memory, size_t count, size_t size)
{
    return checked(reallocarray(memory, count ? count : 1, size));
}
