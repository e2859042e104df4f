/* The launches that --time-kernels chooses. The command and the simulator both read its text. */
#pragma once

#include "base/error.h"

enum { MAX_CHOICE_BYTES = 16 * 1024 };

/* Of the launches whose kernel has this name, counted from 0, it chooses `first` to `last`. */
typedef struct {
    char *text, *pattern; /* the second is NULL for any name */
    uint64_t first, last;
    uint64_t seen; /* launches of that name in this program */
    bool has_named, has_chosen;
} ChoiceItem;

typedef struct {
    LIST(ChoiceItem) items;
    struct htab *symbols; /* which patterns each matches */
} LaunchChoice;

/* It must be freed even after a failure. */
bool launch_choice_parse(LaunchChoice *choice, const char *text, Error *error);
void launch_choice_free(LaunchChoice *choice);

/* Whether a program's next launch is chosen. `symbol` is NULL if it is not known. */
bool launch_choice_next(LaunchChoice *choice, const char *symbol);

/* Whether any launch to come can be. */
bool launch_choice_is_open(const LaunchChoice *choice);

void launch_choice_next_program(LaunchChoice *choice);
