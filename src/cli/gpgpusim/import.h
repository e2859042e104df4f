/* A GPGPU-Sim configuration on its way to Heddle's settings: what the rules read, and how they answer. */
#pragma once

#include "cli/gpgpusim/syntax.h"

typedef enum {
#define SAME(id, ...) SIM_##id,
#define COPY SAME
#define RULE SAME
#define PART SAME
#include "cli/gpgpusim/table.def"
#undef SAME
#undef COPY
#undef RULE
#undef PART
    SIM_OPTION_COUNT
} SimOption;

typedef struct {
    const char *text;
    const char *origin; /* "gpgpusim.config:12: -gpgpu_n_mem" */
    Value value;
} SimInput;

typedef struct {
    SimInput inputs[SIM_OPTION_COUNT]; /* from the file, or else GPGPU-Sim's defaults */
    Assignments *assignments;
    Arena *arena;
} Import;

/* Each of these blames `from` for whatever goes wrong. */
void import_word(Import *import, SimOption from, const char *setting, const char *word);

/* Rounds the number. One beyond the setting's range is refused later, as it would be in any file. */
void import_exact(Import *import, SimOption from, const char *setting, double number);

/* Takes the nearest number that the setting can, and says so if that is another. INFINITY asks for the most.
 */
void import_nearest(Import *import, SimOption from, const char *name, double number);

void import_note(const Import *import, SimOption from, const char *format, ...) PRINTF_LIKE(3, 4);

#define RULE(id, option, initial, form, function) void function(Import *import);
#define SAME(...)
#define COPY SAME
#define PART SAME
#include "cli/gpgpusim/table.def"
#undef SAME
#undef COPY
#undef RULE
#undef PART
