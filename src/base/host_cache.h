/* Bringing memory into the host's cache before it is needed. None of this changes a result. */
#pragma once

#include "base/util.h"

/* For many lines at once, which must exist. A host drops many of a long burst of `warm`s. */
static inline void touch(const void *address) { (void)*(const volatile char *)address; }

static inline void touch_bytes(const void *start, size_t size)
{
    for (size_t at = 0; at < size; at += HOST_CACHE_LINE)
        touch((const char *)start + at);
}
