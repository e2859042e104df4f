/* Reads an INI file into its assignments, each with its line. */
#pragma once

#include <stdio.h>

#include "base/arena.h"
#include "base/error.h"

typedef struct {
    const char *key; /* with its section: "l1.size" */
    const char *value;
    const char *origin; /* "my.ini:12", or the option that made it */
    const char *quoted; /* the value with its quotes, for one that is a list */
} Assignment;

typedef LIST(Assignment) Assignments;

/* Trims the key and the value, and takes the value out of any quotes. */
Assignment assignment_make(Arena *arena, const char *key, const char *value, const char *origin);

bool ini_file_parse(FILE *file, const char *name, Arena *arena, Assignments *assignments, Error *error);

/* The same for a GPU's configuration, which cannot be empty. */
bool ini_file_read(FILE *file, const char *name, Arena *arena, Assignments *assignments, Error *error);
