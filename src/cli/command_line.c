#include "cli/command_line.h"

#include <stdlib.h>
#include <string.h>

#include "cli/nearest.h"

enum { FIRST_ROW = 256, HELP_COLUMN = 22 }; /* getopt's own answers are characters */

const OptionRow help_option = {"help", "", "print this help", 0};

static bool takes(const CommandLine *line, const OptionRow *row)
{
    return (row->subcommands & line->subcommand) == line->subcommand;
}

static int ask_getopt(const CommandLine *line)
{
    struct option *options = allocate(line->row_count + 2, sizeof *options);
    for (size_t i = 0; i < line->row_count; i++)
        options[i] = (struct option){line->rows[i].name, *line->rows[i].argument ? required_argument : 0,
                                     NULL, FIRST_ROW + (int)i};
    options[line->row_count] = (struct option){help_option.name, no_argument, NULL, 'h'};
    int answer = getopt_long(line->argc, line->argv, line->ends_at_operand ? "+:h" : ":h", options, NULL);
    free(options);
    return answer;
}

/* getopt moves operands aside as it goes, so the next option is found beforehand. */
static const char *coming_option(const CommandLine *line)
{
    for (int i = optind; i < line->argc; i++)
        if (line->argv[i][0] == '-' && line->argv[i][1])
            return line->argv[i];
    return "";
}

static const OptionRow *row_named(const CommandLine *line, const char *typed)
{
    for (const OptionRow *row = line->rows; row < line->rows + line->row_count; row++)
        if (strncmp(typed, "--", 2) == 0 && strcmp(typed + 2, row->name) == 0)
            return row;
    return NULL;
}

static void refuse_unknown(const CommandLine *line, const char *typed, Error *error)
{
    Nearest nearest = {.typed = typed + strspn(typed, "-"), .prefix = "--"};
    for (const OptionRow *row = line->rows; row < line->rows + line->row_count; row++)
        if (takes(line, row))
            nearest_offer(&nearest, row->name);
    nearest_offer(&nearest, help_option.name);
    if (nearest_is_close(&nearest))
        fail(error, ERROR_INVALID, "unknown option '%s'%s", typed, nearest_hint(&nearest));
    else
        fail(error, ERROR_INVALID, "unknown option '%s'; `heddle %s --help` lists them", typed,
             line->argv[0]);
}

int command_line_next(const CommandLine *line, Error *error)
{
    const char *argument = coming_option(line);
    char typed[64];
    snprintf(typed, sizeof typed, "%.*s", (int)strcspn(argument, "="), argument);
    int answer = ask_getopt(line);
    if (answer == -1)
        return NO_MORE_OPTIONS;
    if (answer == 'h')
        return HELP_OPTION;
    /* getopt takes abbreviations, which would stop working whenever an option was added. */
    const OptionRow *row = row_named(line, typed);
    if (!row)
        refuse_unknown(line, typed, error);
    else if (!takes(line, row))
        fail(error, ERROR_INVALID, "%s is not an option of `heddle %s`", typed, line->argv[0]);
    else if (answer < FIRST_ROW)
        fail(error, ERROR_INVALID, "%s %s value", typed, *row->argument ? "needs a" : "takes no");
    else
        return answer - FIRST_ROW;
    return BAD_OPTION;
}

void option_print(const OptionRow *row, FILE *out)
{
    fprintf(out, "  --%s %-*s %s\n", row->name, HELP_COLUMN - 1 - (int)strlen(row->name), row->argument,
            row->help);
}

void option_table_print(const OptionRow *rows, size_t count, FILE *out)
{
    for (size_t i = 0; i < count; i++)
        option_print(&rows[i], out);
    option_print(&help_option, out);
}
