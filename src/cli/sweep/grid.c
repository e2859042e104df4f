#include "cli/sweep/grid.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/console.h"
#include "cli/ini_file.h"
#include "cli/nearest.h"
#include "cli/presets.h"
#include "cli/sweep/outcome.h"

#define OWN_PREFIX "heddle: "

static void add_plugins(SweepFile *sweep, Words *command)
{
    LIST_EACH(plugin, sweep->plugins)
        LIST_PUSH(*command, arena_format(&sweep->arena, "--plugin=%s", sweep_file_resolve(sweep, *plugin)));
}

void grid_add_options(SweepFile *sweep, size_t configuration, Words *command)
{
    add_plugins(sweep, command);
    for (size_t axis = GPU_AXIS + 1; axis < sweep->axes.count; axis++)
        LIST_PUSH(*command, arena_format(&sweep->arena, "--set=%s=%s", sweep->axes.items[axis].key,
                                         value_at(sweep, configuration, axis)));
}

/* Frees the command. After a failure the error is its last message, since any others are warnings. */
static char *ask_heddle(const SweepFile *sweep, Words *command, Error *error)
{
    char *output = command_output(command, sweep->folder, error);
    free(command->items);
    const char *message = error->message;
    for (const char *next; !output && (next = strstr(message, "\n" OWN_PREFIX));)
        message = next + 1;
    if (strncmp(message, OWN_PREFIX, strlen(OWN_PREFIX)) == 0)
        fail(error, error->kind, "%s", message + strlen(OWN_PREFIX));
    return output;
}

/* `counters` has a line for each, which starts with its name. */
static bool check_column(SweepFile *sweep, const char *name, const char *counters, Error *error)
{
    Nearest nearest = {.typed = name};
    if (strcasecmp(name, "ipc") != 0) /* which is a figure, but no part of a ratio */
        nearest_offer(&nearest, "ipc");
    for (size_t i = 0; i < SUM_COUNT; i++) {
        if (strcmp(sum_names[i], name) == 0)
            return true;
        nearest_offer(&nearest, sum_names[i]);
    }
    for (const char *line = counters; *line; line += strcspn(line, "\n"), line += *line != '\0') {
        const char *counter = arena_string(&sweep->arena, line, strcspn(line, " \n"));
        if (strcasecmp(counter, name) == 0)
            return true;
        nearest_offer(&nearest, counter);
    }
    return fail(error, ERROR_INVALID, "%s: unknown figure '%.200s'%s", sweep->figures_origin, name,
                nearest_hint(&nearest));
}

static bool check_plugins_and_figures(SweepFile *sweep, const char *heddle, Error *error)
{
    Words command = {0};
    LIST_PUSH(command, heddle);
    LIST_PUSH(command, "counters");
    add_plugins(sweep, &command);
    char *counters = ask_heddle(sweep, &command, error);
    if (!counters)
        return sweep->plugins.count ? blame(sweep->plugins_origin, error) : false;
    bool are_known = true;
    LIST_EACH(figure, sweep->figures)
        are_known = are_known && check_column(sweep, figure->numerator, counters, error) &&
                    (!figure->denominator || check_column(sweep, figure->denominator, counters, error));
    free(counters);
    return are_known;
}

/* Heddle blames a --set, which stands for a line of the sweep file. */
static void blame_configuration(SweepFile *sweep, size_t configuration, Error *error)
{
    const char *origin = sweep->axes.items[GPU_AXIS].origin, *cause = error->message;
    for (size_t axis = GPU_AXIS + 1; axis < sweep->axes.count; axis++) {
        const char *assignment = arena_format(&sweep->arena, "%s=%s", sweep->axes.items[axis].key,
                                              value_at(sweep, configuration, axis));
        const char *option = arena_format(&sweep->arena, "--set %.200s: ", assignment);
        if (strncmp(error->message, option, strlen(option)) == 0) {
            origin = sweep->axes.items[axis].origin;
            cause = error->message + strlen(option);
        }
    }
    fail(error, ERROR_INVALID, "%s: %s (at %s)", origin, cause,
         configuration_label(sweep, configuration, SIZE_MAX));
}

static const char *without_comments(Arena *arena, char *text)
{
    char *end = text;
    for (const char *at = text; *at;) {
        if (*at != '#') {
            *end++ = *at++;
            continue;
        }
        at += strcspn(at, "\n");
        while (end > text && end[-1] == ' ')
            end--;
    }
    return arena_string(arena, text, end - text);
}

static const char *load_configuration(SweepFile *sweep, const char *heddle, size_t configuration,
                                      Error *error)
{
    Words command = {0};
    LIST_PUSH(command, heddle);
    LIST_PUSH(command, "config");
    LIST_PUSH(command, arena_format(&sweep->arena, "--gpu=%s", value_at(sweep, configuration, GPU_AXIS)));
    grid_add_options(sweep, configuration, &command);
    char *output = ask_heddle(sweep, &command, error);
    if (!output) {
        blame_configuration(sweep, configuration, error);
        return NULL;
    }
    if (*error->message && configuration % axis_stride(sweep, GPU_AXIS) == 0)
        say("%s", error->message); /* warnings about the GPU's file */
    const char *text = without_comments(&sweep->arena, output);
    free(output);
    return text;
}

static const char *spelling_in(const char *text, const char *key, const char *typed, Arena *arena)
{
    Arena scratch = {0};
    Assignments lines = {0};
    Error error;
    FILE *file = fmemopen((void *)text, strlen(text), "r");
    if (file && ini_file_parse(file, "", &scratch, &lines, &error))
        LIST_EACH(line, lines)
            if (strcasecmp(line->key, key) == 0)
                typed = arena_format(arena, "%s", line->value);
    if (file)
        fclose(file);
    free(lines.items);
    arena_free(&scratch);
    return typed;
}

static const char *spelling_of_gpu(const char *typed)
{
    for (size_t i = 0; i < preset_count; i++)
        if (strcasecmp(presets[i].name, typed) == 0)
            return presets[i].name;
    return typed;
}

static bool respell_axis(SweepFile *sweep, size_t index, const char **texts, Error *error)
{
    Axis *axis = &sweep->axes.items[index];
    LIST_EACH(value, axis->values) {
        const char *text = texts[(value - axis->values.items) * axis_stride(sweep, index)];
        *value =
            index == GPU_AXIS ? spelling_of_gpu(*value) : spelling_in(text, axis->key, *value, &sweep->arena);
        for (const char **earlier = axis->values.items; earlier < value; earlier++)
            if (strcmp(*earlier, *value) == 0)
                return fail(error, ERROR_INVALID, "%s: %s is in the list twice", axis->origin, *value);
    }
    return true;
}

const char **grid_check(SweepFile *sweep, const char *heddle, Error *error)
{
    if (!check_plugins_and_figures(sweep, heddle, error))
        return NULL;
    size_t count = configuration_count(sweep);
    const char **texts = arena_allocate(&sweep->arena, count, sizeof *texts);
    for (size_t i = 0; i < count; i++) {
        char line[80];
        snprintf(line, sizeof line, "checking configuration %zu of %zu", i + 1, count);
        if (progress_is_visible())
            progress_show(line);
        texts[i] = load_configuration(sweep, heddle, i, error);
        if (!texts[i])
            return NULL;
    }
    for (size_t axis = 0; axis < sweep->axes.count; axis++)
        if (!respell_axis(sweep, axis, texts, error))
            return NULL;
    return texts;
}
