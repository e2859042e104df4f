/* Changes that keep most of an input's structure: to a text's words and lines, or to a binary's fields. */
#pragma once

#include "base/util.h"

typedef struct {
    uint8_t *bytes;
    size_t size, capacity;
} Input;

/* A number below `limit`, or 0. */
size_t draw(uint64_t *seed, size_t limit);

/* Makes one change, for which it may copy a part of the donor. That may be the input itself. */
void mutate(Input *input, const Input *donor, bool is_text, uint64_t *seed);
