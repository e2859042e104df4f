/* The parsers as functions of some bytes. Each returns whether the input was accepted, and aborts if it was
 * refused without a cause. */
#pragma once

#include "base/config.h"
#include "base/error.h"

/* The name, and whether its inputs are text. */
#define FUZZ_TARGETS(X) \
    X(ptx, true)        \
    X(fatbin, false) X(gcn, false) X(evergreen, false) X(settings, true) X(faults, true) X(sweep, true)

#define AS_DECLARATION(name, is_text) bool fuzz_##name(const uint8_t *bytes, size_t size);
FUZZ_TARGETS(AS_DECLARATION)

typedef struct {
    const char *name;
    bool (*accepts)(const uint8_t *bytes, size_t size);
    bool is_text;
} FuzzTarget;

/* Prepares the process as the command does, or exits if there is no such target. */
const FuzzTarget *fuzz_start(const char *name);

Config preset_config(const char *name);

/* Returns `accepted`. The error must have been zeroed before the parser ran. */
bool verdict(bool accepted, const Error *error);
