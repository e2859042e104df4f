/* heddle sweep: checks a sweep file, runs its points as jobs, and gathers them into a table and a plot. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/session_protocol.h"
#include "cli/command_line.h"
#include "cli/console.h"
#include "cli/output.h"
#include "cli/subcommands.h"
#include "cli/sweep/plot.h"
#include "cli/sweep/points.h"
#include "cli/sweep/table.h"

#define TABLE_FILE "results.csv"
#define PLOT_FILE "plot.svg"
#define LINKS_FOLDER "points"

enum { EXIT_POINT_FAILED = 1, EXIT_POINT_LIMITED = 124 };

typedef struct {
    const char *file, *output;
    JobOptions jobs;
    bool is_dry_run, wants_help;
} Request;

/* Identifier, name, argument and help. */
#define OPTIONS(X)                                                                                \
    X(OUTPUT, "output", "FOLDER", "where everything goes (default: NAME.sweep, beside NAME.ini)") \
    X(JOBS, "jobs", "N", "points at once (default: the processors available, or Slurm's choice)") \
    X(SLURM, "slurm", "", "run the points as Slurm job arrays")                                   \
    X(SBATCH, "sbatch", "OPTION", "pass on an option such as --time=30; may be repeated")         \
    X(RETRY, "retry", "", "run the points that failed again")                                     \
    X(DRY_RUN, "dry-run", "", "check the file and count its points, but run nothing")

enum { OPTIONS(AS_OPTION_ID) OPTION_COUNT };
static const OptionRow rows[] = {OPTIONS(AS_OPTION_ROW)};

static void print_help(void)
{
    puts("Runs programs against a grid of settings, and writes " TABLE_FILE " and " PLOT_FILE ".\n"
         "The same command resumes a sweep that was stopped.\n\n"
         "usage: heddle sweep [OPTIONS] FILE\n");
    option_table_print(rows, OPTION_COUNT, stdout);
    puts("\nA sweep file, which docs/sweeps.md describes:\n\n"
         "  format = 1\n  gpus = a100, h100\n  [programs]\n  mine = ./a.out 1024\n"
         "  [settings]\n  l1.size = 64KiB, 128KiB\n  core.scheduler = gto, lrr\n\n"
         "The exit status is 1 if a point failed or did not finish, else 124 if one stopped at a limit.\n"
         "It is 125 if the sweep was refused or could not go on.");
}

static bool take_option(int id, Request *request, Error *error)
{
    switch (id) {
    case OPTION_OUTPUT: request->output = optarg; return true;
    case OPTION_JOBS: return job_options_take_count(&request->jobs, optarg, error);
    case OPTION_SLURM: request->jobs.uses_slurm = true; return true;
    case OPTION_SBATCH: LIST_PUSH(request->jobs.sbatch_options, optarg); return true;
    case OPTION_RETRY: request->jobs.retries_failed = true; return true;
    case OPTION_DRY_RUN: request->is_dry_run = true; return true;
    case HELP_OPTION: request->wants_help = true; return true;
    default: return false;
    }
}

static bool parse_request(int argc, char **argv, Request *request, Error *error)
{
    CommandLine line = {.argc = argc, .argv = argv, .rows = rows, .row_count = OPTION_COUNT};
    for (int id; (id = command_line_next(&line, error)) != NO_MORE_OPTIONS;)
        if (!take_option(id, request, error))
            return false;
    request->file = argv[optind];
    if (optind + 1 < argc)
        return fail(error, ERROR_INVALID, "sweep does not expect '%s'", argv[optind + 1]);
    if (!request->file && !request->wants_help)
        return fail(error, ERROR_INVALID, "sweep needs a file: heddle sweep [OPTIONS] FILE");
    return job_options_check(&request->jobs, error);
}

static const char *default_output(const char *file, Arena *arena)
{
    const char *suffix = strrchr(file, '.');
    size_t length = suffix && strcasecmp(suffix, ".ini") == 0 ? (size_t)(suffix - file) : strlen(file);
    return arena_format(arena, "%.*s.sweep", (int)length, file);
}

/* Removes what an earlier version of the sweep gave, and links each point's number to its job. */
static bool prepare_folder(const char *folder, const Batch *batch, Arena *arena, Error *error)
{
    const char *links = arena_format(arena, "%s/" LINKS_FOLDER, folder);
    if (!tree_remove(arena_format(arena, "%s/" TABLE_FILE, folder), error) ||
        !tree_remove(arena_format(arena, "%s/" PLOT_FILE, folder), error) || !tree_remove(links, error) ||
        !folder_make(links, error))
        return false;
    for (size_t i = 0; i < batch->jobs.count; i++) {
        const char *link = arena_format(arena, "%s/%zu", links, i + 1);
        if (symlink(arena_format(arena, "../jobs/%s", batch->jobs.items[i].name), link) != 0)
            return fail_on_file(error, "make", link);
    }
    return true;
}

static bool write_results(const char *folder, SweepFile *sweep, const Batch *batch, const Outcomes *outcomes,
                          Error *error)
{
    Output table, plot;
    if (!output_open(&table, arena_format(&sweep->arena, "%s/" TABLE_FILE, folder), error))
        return false;
    table_write(table.file, sweep, batch, outcomes);
    if (!output_commit(&table, error) ||
        !output_open(&plot, arena_format(&sweep->arena, "%s/" PLOT_FILE, folder), error))
        return false;
    plot_write(plot.file, sweep, outcomes);
    return output_commit(&plot, error);
}

static void tell_of(PointStatus status, const char *advice, const char *folder, const Outcomes *outcomes)
{
    LIST_EACH(outcome, outcomes->points) {
        if (outcome->status == status) {
            say("%zu %s, such as %s/" LINKS_FOLDER "/%td; %s", outcomes->count_by_status[status],
                point_status_names[status], folder, outcome - outcomes->points.items + 1, advice);
            return;
        }
    }
}

static int conclude(const char *folder, const Outcomes *outcomes)
{
    const size_t *counts = outcomes->count_by_status;
    say("%zu of %zu points ok; wrote %s/" TABLE_FILE " and " PLOT_FILE, counts[POINT_OK],
        outcomes->points.count, folder);
    tell_of(POINT_LIMITED, "their figures are those up to the limit", folder, outcomes);
    tell_of(POINT_FAILED, "see its stderr, and run them again with --retry", folder, outcomes);
    tell_of(POINT_UNFINISHED, "they were cancelled or a file changed; repeat the command to run them", folder,
            outcomes);
    return counts[POINT_FAILED] || counts[POINT_UNFINISHED] ? EXIT_POINT_FAILED
           : counts[POINT_LIMITED]                          ? EXIT_POINT_LIMITED
                                                            : 0;
}

static int run_points(const Request *request, SweepFile *sweep, Batch batch, Error *error)
{
    JobFolder folder;
    if (!job_folder_open(&folder, request->output, error))
        return EXIT_REFUSED;
    batch.folder = &folder;
    batch.options = &request->jobs;
    batch.succeeded = point_succeeded;
    int status = EXIT_REFUSED;
    if (prepare_folder(request->output, &batch, &sweep->arena, error) && jobs_run(&batch, error)) {
        Outcomes outcomes;
        outcomes_read(&outcomes, &batch);
        if (write_results(request->output, sweep, &batch, &outcomes, error))
            status = conclude(request->output, &outcomes);
        outcomes_free(&outcomes);
    }
    job_folder_close(&folder);
    return status;
}

static int perform(Request *request, Error *error)
{
    SweepFile sweep;
    Points points = {0};
    int status = EXIT_REFUSED;
    if (sweep_file_read(&sweep, request->file, error)) {
        if (!request->output)
            request->output = default_output(request->file, &sweep.arena);
        if (points_plan(&points, &sweep, request->output, error)) {
            size_t count = points.batch.jobs.count;
            say("%s has %zu point%s", request->file, count, count == 1 ? "" : "s");
            status = request->is_dry_run ? 0 : run_points(request, &sweep, points.batch, error);
        }
    }
    points_free(&points);
    sweep_file_free(&sweep);
    return status;
}

int sweep_main(int argc, char **argv)
{
    Request request = {0};
    Error error;
    int status = parse_request(argc, argv, &request, &error) ? 0 : EXIT_REFUSED;
    if (!status && request.wants_help)
        print_help();
    else if (!status)
        status = perform(&request, &error);
    if (status == EXIT_REFUSED)
        say("%s", error.message);
    free(request.jobs.sbatch_options.items);
    return status;
}
