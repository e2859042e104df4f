/* A file that is written beside its place and then moved there, so that a failure leaves the old one. */
#pragma once

#include <stdio.h>

#include "base/error.h"

typedef struct {
    FILE *file;
    char *path, *temporary;
} Output;

/* Whether the file could be written, before the time is spent on its contents. */
bool output_check(const char *path, Error *error);

bool output_open(Output *output, const char *path, Error *error);

/* The same, but a pipe or a device is written directly. */
bool output_open_any(Output *output, const char *path, Error *error);

bool output_commit(Output *output, Error *error);
void output_discard(Output *output); /* does nothing to one that is zeroed or committed */
