#include "tools/check/races/buffers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE_BYTES = 4096, LARGE_BYTES = 1 << 20 };

void *buffer_create(size_t bytes)
{
    if (bytes < LARGE_BYTES)
        return allocate(1, bytes);
    void *buffer =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (buffer == MAP_FAILED) {
        fputs("heddle: the host is out of memory\n", stderr);
        abort();
    }
    madvise(buffer, bytes, MADV_HUGEPAGE);
    return buffer;
}

void buffer_destroy(void *buffer, size_t bytes)
{
    if (bytes < LARGE_BYTES)
        free(buffer);
    else if (buffer)
        munmap(buffer, bytes);
}

void *buffer_grow(void *buffer, size_t *capacity, size_t most, size_t item_bytes)
{
    size_t old_bytes = *capacity * item_bytes;
    *capacity = old_bytes < LARGE_BYTES / 8 ? 2 * (*capacity + PAGE_BYTES / item_bytes) : most;
    void *larger = buffer_create(*capacity * item_bytes);
    if (buffer)
        memcpy(larger, buffer, old_bytes);
    buffer_destroy(buffer, old_bytes);
    return larger;
}
