#include "cli/sweep/points.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/sweep/grid.h"

#define POINT_GPU "gpu.ini"

typedef struct {
    SweepFile *sweep;
    const char *heddle;
    const char *output_folder;   /* absolute, with a last '/' */
    const char **configurations; /* their files' text */
    Fingerprint common;          /* of the simulator, the plug-ins and the limits */
    WatchedFiles watched;        /* their files */
} Planner;

static const char *real_path(Arena *arena, const char *path)
{
    char *real = realpath(path, NULL);
    const char *kept = real ? arena_format(arena, "%s", real) : NULL;
    free(real);
    return kept;
}

static bool is_file(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode);
}

/* Whether the path leads down from the sweep file's folder, so that a copy can have the same one. */
static bool is_below(Arena *arena, const char *path)
{
    return *path != '/' && !strstr(arena_format(arena, "/%s/", path), "/../");
}

static bool add_common(Planner *planner, Error *error)
{
    SweepFile *sweep = planner->sweep;
    Arena *arena = &sweep->arena;
    const char *libraries =
        arena_format(arena, "%s/lib", dirname(dirname(arena_format(arena, "%s", planner->heddle))));
    if (!fingerprint_add_tree(&planner->common, planner->heddle, &planner->watched, arena, error) ||
        !fingerprint_add_tree(&planner->common, libraries, &planner->watched, arena, error))
        return false;
    LIST_EACH(plugin, sweep->plugins)
        if (!fingerprint_add_tree(&planner->common, sweep_file_resolve(sweep, *plugin), &planner->watched,
                                  arena, error))
            return blame(sweep->plugins_origin, error);
    LIST_EACH(option, sweep->run_options)
        fingerprint_add_text(&planner->common, *option);
    return true;
}

static const char *find_on_path(SweepFile *sweep, const char *name)
{
    for (const char *folders = getenv("PATH"); folders && *folders; folders += *folders != '\0') {
        int length = (int)strcspn(folders, ":");
        const char *path = arena_format(&sweep->arena, "%.*s/%s", length, folders, name);
        if (*folders == '/' && is_file(path) && access(path, X_OK) == 0)
            return path;
        folders += length;
    }
    return NULL;
}

static bool add_executable(SweepFile *sweep, const char **name, JobInputs *inputs, Fingerprint *fingerprint,
                           Error *error)
{
    bool has_folder = strchr(*name, '/');
    const char *path = has_folder ? sweep_file_resolve(sweep, *name) : find_on_path(sweep, *name);
    if (!path && is_file(sweep_file_resolve(sweep, *name)))
        return fail(error, ERROR_NOT_FOUND, "cannot find %s on PATH; did you mean ./%s?", *name, *name);
    if (!path)
        return fail(error, ERROR_NOT_FOUND, "cannot find '%s' on PATH", *name);
    if (access(path, X_OK) != 0)
        return fail_on_file(error, "start", path);
    if (!is_file(path))
        return fail(error, ERROR_INVALID, "cannot start %s: it is not an ordinary file", path);
    *name = path;
    /* Each node has its own copy of a system's program, with its own time. */
    return fingerprint_add_tree(fingerprint, path, has_folder ? &inputs->watched : NULL, &sweep->arena,
                                error);
}

static bool add_input(Planner *planner, const char *name, JobInputs *inputs, Fingerprint *fingerprint,
                      Error *error)
{
    Arena *arena = &planner->sweep->arena;
    const char *path = sweep_file_resolve(planner->sweep, name), *real = real_path(arena, path);
    if (!real)
        return fail_on_file(error, "read", path);
    const char *prefix = arena_format(arena, "%s/", strcmp(real, "/") == 0 ? "" : real);
    if (strncmp(planner->output_folder, prefix, strlen(prefix)) == 0)
        return fail(error, ERROR_INVALID, "the input '%s' holds the sweep's own results", name);
    LIST_EACH(copied, inputs->copied)
        if (strcmp(*copied, name) == 0)
            return true;
    if (is_below(arena, name))
        LIST_PUSH(inputs->copied, name);
    fingerprint_add_text(fingerprint, name);
    return fingerprint_add_tree(fingerprint, path, &inputs->watched, arena, error);
}

/* Leaves the command as it must be in a point's own folder. */
static bool add_program(Planner *planner, SweptProgram *program, JobInputs *inputs, Fingerprint *fingerprint,
                        Error *error)
{
    SweepFile *sweep = planner->sweep;
    fingerprint_add_text(fingerprint, program->name);
    LIST_EACH(word, program->command) {
        fingerprint_add_text(fingerprint, *word);
        if (word == program->command.items) {
            if (!add_executable(sweep, word, inputs, fingerprint, error))
                return blame(program->origin, error);
        } else if (is_file(sweep_file_resolve(sweep, *word)) &&
                   strncmp(*word, "/dev/", strlen("/dev/")) != 0) {
            if (!add_input(planner, *word, inputs, fingerprint, error))
                return blame(program->origin, error);
            if (!is_below(&sweep->arena, *word))
                *word = sweep_file_resolve(sweep, *word);
        }
    }
    LIST_EACH(input, program->inputs)
        if (!add_input(planner, *input, inputs, fingerprint, error))
            return blame(program->inputs_origin, error);
    return true;
}

static Job make_job(const Planner *planner, const SweptProgram *program, Fingerprint fingerprint,
                    size_t configuration, size_t number)
{
    SweepFile *sweep = planner->sweep;
    Job job = {.file_name = POINT_GPU, .file_text = planner->configurations[configuration]};
    job.label = arena_format(&sweep->arena, "point %zu (%s on %s)", number, program->name,
                             configuration_label(sweep, configuration, SIZE_MAX));
    fingerprint_add_text(&fingerprint, job.file_text);
    for (size_t axis = 0; axis < sweep->axes.count; axis++) {
        fingerprint_add_text(&fingerprint, sweep->axes.items[axis].key);
        fingerprint_add_text(&fingerprint, value_at(sweep, configuration, axis));
    }
    job.name = fingerprint_name(&fingerprint, &sweep->arena);

    const char *start[] = {planner->heddle, "run", "--threads=1", "--stats=../" POINT_STATS,
                           "--gpu=../" POINT_GPU};
    for (size_t i = 0; i < COUNT_OF(start); i++)
        LIST_PUSH(job.command, start[i]);
    grid_add_options(sweep, configuration, &job.command);
    LIST_EACH(option, sweep->run_options)
        LIST_PUSH(job.command, *option);
    LIST_PUSH(job.command, "--");
    LIST_EACH(word, program->command)
        LIST_PUSH(job.command, *word);
    return job;
}

static bool add_jobs(Planner *planner, Points *points, Error *error)
{
    SweepFile *sweep = planner->sweep;
    LIST_RESERVE(points->inputs, sweep->programs.count); /* jobs point into it */
    LIST_EACH(program, sweep->programs) {
        LIST_PUSH(points->inputs, (JobInputs){.folder = sweep->folder});
        JobInputs *inputs = &points->inputs.items[points->inputs.count - 1];
        LIST_EACH(file, planner->watched)
            LIST_PUSH(inputs->watched, *file);
        Fingerprint fingerprint = planner->common;
        if (!add_program(planner, program, inputs, &fingerprint, error))
            return false;
        for (size_t i = 0; i < configuration_count(sweep); i++) {
            Job job = make_job(planner, program, fingerprint, i, points->batch.jobs.count + 1);
            job.inputs = inputs;
            LIST_PUSH(points->batch.jobs, job);
        }
    }
    return true;
}

/* The folder itself may not exist yet. */
static const char *absolute_folder(Arena *arena, const char *path)
{
    const char *real = real_path(arena, path);
    if (!real)
        real = real_path(arena, dirname(arena_format(arena, "%s", path)));
    return arena_format(arena, "%s/", real ? real : path);
}

bool points_plan(Points *points, SweepFile *sweep, const char *output_folder, Error *error)
{
    *points = (Points){.batch.noun = "points"};
    Planner planner = {.sweep = sweep,
                       .heddle = real_path(&sweep->arena, "/proc/self/exe"),
                       .output_folder = absolute_folder(&sweep->arena, output_folder)};
    if (!planner.heddle)
        return fail_on_file(error, "find", "/proc/self/exe");
    planner.configurations = grid_check(sweep, planner.heddle, error);
    bool planned = planner.configurations && add_common(&planner, error) && add_jobs(&planner, points, error);
    free(planner.watched.items);
    return planned;
}

void points_free(Points *points)
{
    LIST_EACH(job, points->batch.jobs)
        free(job->command.items);
    LIST_EACH(inputs, points->inputs) {
        free(inputs->copied.items);
        free(inputs->watched.items);
    }
    free(points->batch.jobs.items);
    free(points->inputs.items);
}
