/* Arrays that may grow very large, and are mostly left untouched. */
#pragma once

#include "base/util.h"

/* Zeroed, and a large one takes host memory only where it is written. */
void *buffer_create(size_t bytes);
void buffer_destroy(void *buffer, size_t bytes);

/* Touching fresh memory is most of what a large one costs, so that goes straight to its `most` items. */
void *buffer_grow(void *buffer, size_t *capacity, size_t most, size_t item_bytes);
