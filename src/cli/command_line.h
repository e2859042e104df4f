/* Reads a subcommand's options by a table, which also gives its help. */
#pragma once

#include <getopt.h>
#include <stdio.h>

#include "base/error.h"

typedef struct {
    const char *name, *argument, *help; /* a switch's argument is "" */
    unsigned subcommands;               /* in a table that several share, a mask of those that take it */
} OptionRow;

/* Every subcommand takes it, and no table lists it. */
extern const OptionRow help_option;

/* For a list of X(ID, name, argument, help). */
#define AS_OPTION_ID(id, ...) OPTION_##id,
#define AS_OPTION_ROW(id, ...) {__VA_ARGS__, 0},

typedef struct {
    int argc;
    char **argv; /* from the subcommand's name on */
    const OptionRow *rows;
    size_t row_count;
    unsigned subcommand; /* its bit, if the table is shared */
    bool ends_at_operand;
} CommandLine;

enum { NO_MORE_OPTIONS = -1, BAD_OPTION = -2, HELP_OPTION = -3 };

/* The next option's row, with its value in `optarg`, or one of the above. The operands end up from `optind`
 * on. */
int command_line_next(const CommandLine *line, Error *error);

/* The manual page and the completion are made from this form. */
void option_print(const OptionRow *row, FILE *out);

/* Every row, and --help. */
void option_table_print(const OptionRow *rows, size_t count, FILE *out);
