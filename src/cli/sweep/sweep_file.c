#include "cli/sweep/sweep_file.h"

#include <ctype.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#include "base/input_limits.h"
#include "cli/ini_file.h"
#include "cli/nearest.h"
#include "cli/sampling.h"
#include "cli/sweep/lists.h"
#include "cli/values.h"

enum { SWEEP_FORMAT = 1 };

/* `name` is what follows the section in a line's key. */
typedef bool (*LineReader)(SweepFile *sweep, const Assignment *line, const char *name, Error *error);

bool blame(const char *origin, Error *error)
{
    return fail(error, ERROR_INVALID, "%s: %s", origin, error->message);
}

static char *lowered(Arena *arena, const char *text)
{
    char *copy = arena_format(arena, "%s", text);
    for (char *letter = copy; *letter; letter++)
        *letter = (char)tolower((uint8_t)*letter);
    return copy;
}

static bool read_format(SweepFile *sweep, const Assignment *line, const char *name, Error *error)
{
    uint64_t format;
    return (parse_count(line->value, "", &format) && format == SWEEP_FORMAT) ||
           fail(error, ERROR_UNSUPPORTED, "format '%.200s' is not one that this Heddle reads, which is %d",
                line->value, SWEEP_FORMAT);
}

static bool read_gpus(SweepFile *sweep, const Assignment *line, const char *name, Error *error)
{
    Axis *axis = &sweep->axes.items[GPU_AXIS];
    axis->origin = line->origin;
    return split_list(line->quoted, &sweep->arena, &axis->values, error);
}

static bool read_plugins(SweepFile *sweep, const Assignment *line, const char *name, Error *error)
{
    sweep->plugins_origin = line->origin;
    return split_list(line->quoted, &sweep->arena, &sweep->plugins, error);
}

static bool read_program(SweepFile *sweep, const Assignment *line, const char *name, Error *error)
{
    if (!*name)
        return fail(error, ERROR_INVALID, "the program needs a name before the '='");
    LIST_PUSH(sweep->programs, (SweptProgram){.name = name, .origin = line->origin});
    Words *command = &sweep->programs.items[sweep->programs.count - 1].command;
    return split_command(line->quoted, &sweep->arena, command, error);
}

static bool read_setting(SweepFile *sweep, const Assignment *line, const char *name, Error *error)
{
    LIST_PUSH(sweep->axes, (Axis){.key = lowered(&sweep->arena, name), .origin = line->origin});
    return split_list(line->quoted, &sweep->arena, &sweep->axes.items[sweep->axes.count - 1].values, error);
}

static bool read_inputs(SweepFile *sweep, const Assignment *line, const char *name, Error *error)
{
    LIST_EACH(program, sweep->programs) {
        if (strcasecmp(program->name, name) == 0) {
            program->inputs_origin = line->origin;
            return split_list(line->quoted, &sweep->arena, &program->inputs, error);
        }
    }
    return fail(error, ERROR_INVALID, "[programs] has no '%.200s'", name);
}

static bool read_count_limit(SweepFile *sweep, const Assignment *line, const char *name, Error *error)
{
    uint64_t count;
    if (!parse_count(line->value, "", &count) || !count)
        return fail(error, ERROR_INVALID, "%s takes a whole number of at least 1, not '%.200s'", name,
                    line->value);
    LIST_PUSH(sweep->run_options, arena_format(&sweep->arena, "--%s=%" PRIu64, name, count));
    return true;
}

static bool read_time_limit(SweepFile *sweep, const Assignment *line, const char *name, Error *error)
{
    char *end;
    if (!(strtod(line->value, &end) > 0) || *end)
        return fail(error, ERROR_INVALID, "%s takes a number above 0, not '%.200s'", name, line->value);
    LIST_PUSH(sweep->run_options, arena_format(&sweep->arena, "--%s=%s", name, line->value));
    return true;
}

static bool read_sample(SweepFile *sweep, const Assignment *line, const char *name, Error *error)
{
    bool is_on;
    if (!parse_switch_word(line->value, &is_on))
        return fail(error, ERROR_INVALID, "%s takes true or false, not '%.200s'", name, line->value);
    if (is_on)
        LIST_PUSH(sweep->run_options, "--sample");
    return true;
}

static bool read_timed_kernels(SweepFile *sweep, const Assignment *line, const char *name, Error *error)
{
    LIST_PUSH(sweep->run_options, arena_format(&sweep->arena, "--%s=%s", name, line->value));
    return sampling_take_choice(&(RunOptions){0}, line->value, error);
}

static PlottedFigure figure_named(Arena *arena, const char *title)
{
    if (strcmp(title, "ipc") == 0)
        return (PlottedFigure){title, "warp_instructions", "cycles"};
    const char *slash = strchr(title, '/');
    if (!slash)
        return (PlottedFigure){title, title, NULL};
    Assignment parts = assignment_make(arena, arena_string(arena, title, slash - title), slash + 1, "");
    return (PlottedFigure){arena_format(arena, "%s / %s", parts.key, parts.value), parts.key, parts.value};
}

static bool read_figures(SweepFile *sweep, const Assignment *line, const char *name, Error *error)
{
    Words titles = {0};
    bool is_split = split_list(lowered(&sweep->arena, line->quoted), &sweep->arena, &titles, error);
    LIST_EACH(title, titles)
        LIST_PUSH(sweep->figures, figure_named(&sweep->arena, *title));
    free(titles.items);
    sweep->figures_origin = line->origin;
    return is_split;
}

static bool read_x_axis(SweepFile *sweep, const Assignment *line, const char *name, Error *error)
{
    Nearest nearest = {.typed = line->value};
    LIST_EACH(axis, sweep->axes) {
        sweep->x_axis = axis - sweep->axes.items;
        if (strcasecmp(axis->key, line->value) == 0)
            return true;
        nearest_offer(&nearest, axis->key);
    }
    return fail(error, ERROR_INVALID, "x is 'gpu' or a key of [settings], not '%.200s'%s", line->value,
                nearest_hint(&nearest));
}

/* In the order of reading, so that a line can refer to those above it here. A key that ends in a dot stands
 * for its whole section. */
static const struct {
    const char *key;
    LineReader read;
} keys[] = {
    {"format", read_format},
    {"gpus", read_gpus},
    {"plugins", read_plugins},
    {"sample", read_sample},
    {"time-kernels", read_timed_kernels},
    {"programs.", read_program},
    {"inputs.", read_inputs},
    {"settings.", read_setting},
    {"limits.max-cycles", read_count_limit},
    {"limits.max-instructions", read_count_limit},
    {"limits.max-kernels", read_count_limit},
    {"limits.max-seconds", read_time_limit},
    {"plot.figures", read_figures},
    {"plot.x", read_x_axis},
};

static bool is_section(const char *key) { return key[strlen(key) - 1] == '.'; }

/* The line's name within its section, or NULL if it is not one for this key. */
static const char *match(const char *key, const Assignment *line)
{
    if (is_section(key))
        return strncasecmp(line->key, key, strlen(key)) == 0 ? line->key + strlen(key) : NULL;
    return strcasecmp(line->key, key) != 0 ? NULL : strchr(key, '.') ? strchr(key, '.') + 1 : key;
}

static bool check_key(SweepFile *sweep, const Assignments *lines, const Assignment *line, Error *error)
{
    for (const Assignment *earlier = lines->items; earlier < line; earlier++)
        if (strcasecmp(earlier->key, line->key) == 0)
            return fail(error, ERROR_INVALID, "'%.200s' is given at %s already", line->key, earlier->origin);
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (match(keys[i].key, line))
            return true;
    for (size_t i = 0; i < setting_count; i++)
        if (strcasecmp(settings[i].name, line->key) == 0)
            return fail(error, ERROR_INVALID, "%s belongs under [settings]", settings[i].name);

    Nearest nearest = {.typed = line->key};
    const char *name = strchr(line->key, '.') ? strchr(line->key, '.') + 1 : line->key;
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        nearest_offer(&nearest,
                      arena_format(&sweep->arena, "%s%s", keys[i].key, is_section(keys[i].key) ? name : ""));
    return fail(error, ERROR_INVALID, "unknown key '%.200s'%s", line->key, nearest_hint(&nearest));
}

static bool read_lines(SweepFile *sweep, const Assignments *lines, const char *path, Error *error)
{
    if (!lines->count || !match("format", lines->items))
        return fail(error, ERROR_INVALID, "%s: a sweep file starts with 'format = %d'",
                    lines->count ? lines->items->origin : path, SWEEP_FORMAT);
    if (!read_format(sweep, lines->items, "", error))
        return blame(lines->items->origin, error);
    LIST_EACH(line, *lines)
        if (!check_key(sweep, lines, line, error))
            return blame(line->origin, error);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        LIST_EACH(line, *lines) {
            const char *name = match(keys[i].key, line);
            if (name && !keys[i].read(sweep, line, name, error))
                return blame(line->origin, error);
        }
    }
    if (!sweep->axes.items[GPU_AXIS].values.count)
        return fail(error, ERROR_INVALID,
                    "%s names no GPU; add a line such as 'gpus = h100' after its format", path);
    return sweep->programs.count ||
           fail(error, ERROR_INVALID,
                "%s names no program; add [programs] and a line such as 'mine = ./a.out'", path);
}

static bool check_size(const SweepFile *sweep, Error *error)
{
    double points = (double)sweep->programs.count;
    const char *origin = points > MAX_SWEEP_POINTS ? sweep->programs.items[MAX_SWEEP_POINTS].origin : NULL;
    LIST_EACH(axis, sweep->axes) {
        points *= (double)axis->values.count;
        if (points > MAX_SWEEP_POINTS && !origin)
            origin = axis->origin;
    }
    return !origin || fail(error, ERROR_INVALID, "%s: the sweep has %.15g points, and the most is %d", origin,
                           points, MAX_SWEEP_POINTS);
}

static void choose_plot(SweepFile *sweep, const char *path)
{
    if (!sweep->figures.count) {
        LIST_PUSH(sweep->figures, figure_named(&sweep->arena, "cycles"));
        sweep->figures_origin = path;
    }
    for (size_t axis = GPU_AXIS + 1; axis < sweep->axes.count && sweep->x_axis == SIZE_MAX; axis++)
        if (sweep->axes.items[axis].values.count > 1)
            sweep->x_axis = axis;
    if (sweep->x_axis == SIZE_MAX)
        sweep->x_axis = GPU_AXIS;
}

bool sweep_file_read(SweepFile *sweep, const char *path, Error *error)
{
    *sweep = (SweepFile){.x_axis = SIZE_MAX};
    LIST_PUSH(sweep->axes, (Axis){.key = "gpu"});
    char *folder = realpath(dirname(arena_format(&sweep->arena, "%s", path)), NULL);
    FILE *file = folder ? fopen(path, "re") : NULL;
    Assignments lines = {0};
    bool is_read = (file || fail_on_file(error, "open", path)) &&
                   ini_file_parse(file, path, &sweep->arena, &lines, error) &&
                   read_lines(sweep, &lines, path, error) && check_size(sweep, error);
    if (is_read) {
        sweep->folder = arena_format(&sweep->arena, "%s", folder);
        choose_plot(sweep, path);
    }
    if (file)
        fclose(file);
    free(folder);
    free(lines.items);
    return is_read;
}

void sweep_file_free(SweepFile *sweep)
{
    LIST_EACH(program, sweep->programs) {
        free(program->command.items);
        free(program->inputs.items);
    }
    LIST_EACH(axis, sweep->axes)
        free(axis->values.items);
    free(sweep->programs.items);
    free(sweep->axes.items);
    free(sweep->plugins.items);
    free(sweep->run_options.items);
    free(sweep->figures.items);
    arena_free(&sweep->arena);
}

const char *sweep_file_resolve(SweepFile *sweep, const char *path)
{
    if (strncmp(path, "./", 2) == 0 && path[2] != '/')
        path += 2;
    return *path == '/' ? path : arena_format(&sweep->arena, "%s/%s", sweep->folder, path);
}

size_t axis_stride(const SweepFile *sweep, size_t axis)
{
    size_t stride = 1;
    while (++axis < sweep->axes.count)
        stride *= sweep->axes.items[axis].values.count;
    return stride;
}

size_t configuration_count(const SweepFile *sweep)
{
    return sweep->axes.items[GPU_AXIS].values.count * axis_stride(sweep, GPU_AXIS);
}

static size_t value_index(const SweepFile *sweep, size_t configuration, size_t axis)
{
    return configuration / axis_stride(sweep, axis) % sweep->axes.items[axis].values.count;
}

const char *value_at(const SweepFile *sweep, size_t configuration, size_t axis)
{
    return sweep->axes.items[axis].values.items[value_index(sweep, configuration, axis)];
}

const char *configuration_label(SweepFile *sweep, size_t configuration, size_t omitted_axis)
{
    const char *label = omitted_axis == GPU_AXIS ? "" : value_at(sweep, configuration, GPU_AXIS);
    for (size_t axis = GPU_AXIS + 1; axis < sweep->axes.count; axis++)
        if (axis != omitted_axis && sweep->axes.items[axis].values.count > 1)
            label = arena_format(&sweep->arena, "%s%s%s=%s", label, *label ? ", " : "",
                                 sweep->axes.items[axis].key, value_at(sweep, configuration, axis));
    return label;
}
