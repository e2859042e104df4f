#include "cli/options.h"

#include <inttypes.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "cli/command_line.h"
#include "cli/sampling.h"
#include "cli/values.h"

enum { MAX_THREADS = 1024, MAX_FAULTS = 1000000 };

#define DEFAULT_FAULTS 1000
#define QUOTED(text) #text
#define TEXT_OF(macro) QUOTED(macro)

enum {
    RUN = OPTIONS_OF_RUN,
    CONFIG = OPTIONS_OF_CONFIG,
    CALIBRATE = OPTIONS_OF_CALIBRATE,
    COUNTERS = OPTIONS_OF_COUNTERS,
    INJECT = OPTIONS_OF_INJECT
};

/* Identifier, the subcommands that take it, name, argument and help. */
#define OPTIONS(X)                                                                                           \
    X(GPU, RUN | INJECT | CONFIG | CALIBRATE, "gpu", "NAME|FILE",                                            \
      "a preset or a configuration file (default: " DEFAULT_GPU ")")                                         \
    X(SET, RUN | INJECT | CONFIG | CALIBRATE, "set", "KEY=VALUE", "override one setting; may be repeated")   \
    X(FUNCTIONAL, RUN, "functional", "", "results and instruction counts only, no timing")                   \
    X(TIME_KERNELS, RUN, "time-kernels", "LIST", "time only these launches, such as 0,10-19,scan*,sort@2")   \
    X(SAMPLE, RUN, "sample", "", "time a few of many similar launches, and estimate the rest")               \
    X(THREADS, RUN | INJECT | CALIBRATE, "threads", "N", "host threads (default: the processors available)") \
    X(STATS, RUN | INJECT, "stats", "FILE", "write statistics as .json or .csv")                             \
    X(STATS_GPGPUSIM, RUN, "stats-gpgpusim", "", "print each kernel's figures as GPGPU-Sim does")            \
    X(REPORT, RUN, "report", "FILE.html", "write a page that shows why each kernel takes its time")          \
    X(PROFILE, RUN, "profile", "", "add figures by instruction and over time to --stats FILE.json")          \
    X(TRACE, RUN, "trace", "FILE.json", "write a timeline that Perfetto opens")                              \
    X(TRACE_CORES, RUN, "trace-cores", "LIST", "add these cores' instructions to it, such as 0,4-7")         \
    X(TRACE_CYCLES, RUN, "trace-cycles", "FROM-TO", "but only those that issue in these cycles")             \
    X(TRACE_THREAD, RUN, "trace-thread", "WHICH",                                                            \
      "print each instruction of one thread, or each execution of one instruction")                          \
    X(TRACE_STATE, RUN, "trace-state", "", "with all registers and the divergence stack")                    \
    X(CHECK, RUN, "check", "", "find bad accesses, races, divergent barriers and wrong warp masks")          \
    X(FAULTS, RUN, "faults", "FILE", "inject the faults that this file lists")                               \
    X(PLUGIN, RUN | INJECT | CONFIG | COUNTERS, "plugin", "FILE.so",                                         \
      "load policies and observers; may be repeated")                                                        \
    X(MAX_CYCLES, RUN | INJECT, "max-cycles", "N", "stop after N cycles of kernels")                         \
    X(MAX_INSTRUCTIONS, RUN, "max-instructions", "N", "stop after N warp instructions")                      \
    X(MAX_KERNELS, RUN, "max-kernels", "N", "stop after N launches")                                         \
    X(MAX_SECONDS, RUN | INJECT, "max-seconds", "N", "stop after N seconds of wall time")                    \
    X(MEASURE, CALIBRATE, "measure", "", "run the microbenchmarks on this machine's GPU, or on --gpu")       \
    X(API, CALIBRATE, "api", "NAME", "cuda, hip or opencl (default: the first that finds a GPU)")            \
    X(L2, CALIBRATE, "l2", "SIZE", "the size of the card's L2, which OpenCL does not tell")                  \
    X(FIT, CALIBRATE, "fit", "FILE", "fit a preset to the results that --measure saved")                     \
    X(BASE, CALIBRATE, "base", "NAME|FILE", "the preset that the fit starts from")                           \
    X(OUTPUT, CALIBRATE, "output", "FILE", "where the results or the preset go")                             \
    X(TARGET, INJECT, "target", "NAME", "registers (default), shared or stack")                              \
    X(FAULT_COUNT, INJECT, "count", "N", "how many faults (default: " TEXT_OF(DEFAULT_FAULTS) ")")           \
    X(SEED, INJECT, "seed", "N", "which faults (default: 1)")                                                \
    X(KIND, INJECT, "kind", "NAME", "transient (default), stuck-at-0 or stuck-at-1")                         \
    X(WIDTH, INJECT, "width", "N", "neighbouring bits that each fault hits (default: 1)")                    \
    X(OUTPUT_FILE, INJECT, "output-file", "PATH", "compare this file or folder too; may be repeated")        \
    X(COMPARE, INJECT, "compare", "COMMAND", "outputs match if COMMAND EXPECTED ACTUAL succeeds")            \
    X(NO_SNAPSHOTS, INJECT, "no-snapshots", "", "run every fault in full from the start, as a check")        \
    X(JOBS, INJECT, "jobs", "N", "runs at once; --threads means the same")                                   \
    X(SLURM, INJECT, "slurm", "", "run the faults as Slurm job arrays")                                      \
    X(SBATCH, INJECT, "sbatch", "OPTION", "pass on an option such as --time=30; may be repeated")            \
    X(FOLDER, INJECT, "folder", "FOLDER", "keep the work in progress here (default: beside --stats)")

typedef enum { OPTIONS(AS_OPTION_ID) OPTION_COUNT } OptionId;

#define AS_ROW(id, sets, name, argument, help) {name, argument, help, sets},
static const OptionRow rows[] = {OPTIONS(AS_ROW)};

void options_print_help(OptionSet set, FILE *out)
{
    for (const OptionRow *row = rows; row < rows + OPTION_COUNT; row++)
        if (row->subcommands & set)
            option_print(row, out);
    option_print(&help_option, out);
}

static unsigned available_processors(void)
{
    cpu_set_t processors;
    return sched_getaffinity(0, sizeof processors, &processors) == 0 ? CPU_COUNT(&processors) : 1;
}

static bool parse_limit(OptionId id, const char *text, uint64_t *limit, Error *error)
{
    if (parse_count(text, "", limit) && *limit >= 1)
        return true;
    return fail(error, ERROR_INVALID, "--%s takes a whole number of at least 1, not '%s'", rows[id].name,
                text);
}

static bool parse_number(OptionId id, const char *text, uint64_t least, uint64_t most, uint64_t *number,
                         Error *error)
{
    if (parse_count(text, "", number) && *number >= least && *number <= most)
        return true;
    return fail(error, ERROR_INVALID, "--%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
                rows[id].name, least, most, text);
}

#define AS_NAME(id, name) name,
static const char *const targets[] = {FAULT_STRUCTURES(AS_NAME) NULL};
static const char *const kinds[] = {FAULT_EFFECTS(AS_NAME) NULL};

static bool parse_choice(OptionId id, const char *text, const char *const *names, unsigned *choice,
                         Error *error)
{
    for (*choice = 0; names[*choice]; ++*choice)
        if (strcasecmp(names[*choice], text) == 0)
            return true;
    return fail(error, ERROR_INVALID, "--%s takes %s, not '%s'", rows[id].name, rows[id].help, text);
}

static bool parse_threads(const char *text, unsigned *threads, Error *error)
{
    uint64_t count;
    if (!parse_number(OPTION_THREADS, text, 1, MAX_THREADS, &count, error))
        return false;
    *threads = count;
    return true;
}

static bool parse_seconds(const char *text, double *seconds, Error *error)
{
    char *end;
    *seconds = strtod(text, &end);
    if (*end || !(*seconds > 0))
        return fail(error, ERROR_INVALID, "--max-seconds takes a number above 0, not '%s'", text);
    return true;
}

static bool parse_l2(const char *text, uint64_t *size, Error *error)
{
    if (parse_count(text, "bytes", size) && *size >= 16 * KIB && *size <= 4 * GIB)
        return true;
    return fail(error, ERROR_INVALID, "--l2 takes a size from 16KiB to 4GiB, such as 4MiB, not '%s'", text);
}

static bool take_path(OptionId id, const char *text, const char **path, Error *error)
{
    if (*path)
        return fail(error, ERROR_INVALID, "--%s is given twice, but a run has one such file", rows[id].name);
    *path = text;
    return true;
}

static bool take_option(int id, const char *text, Options *options, Error *error)
{
    InjectOptions *inject = &options->inject;
    switch (id) {
    case OPTION_GPU:
        options->gpu.gpu = text;
        options->names_gpu = true;
        return true;
    case OPTION_SET: LIST_PUSH(options->gpu.overrides, text); return true;
    case OPTION_FUNCTIONAL: options->run.functional = true; return true;
    case OPTION_TIME_KERNELS: return sampling_take_choice(&options->run, text, error);
    case OPTION_SAMPLE: options->run.samples = true; return true;
    case OPTION_THREADS:
        options->names_threads = true;
        return parse_threads(text, &options->run.threads, error);
    case OPTION_STATS: return take_path(id, text, &options->stats_path, error);
    case OPTION_STATS_GPGPUSIM: options->prints_gpgpusim = true; return true;
    case OPTION_REPORT: return take_path(id, text, &options->report_path, error);
    case OPTION_PROFILE: options->saves_profile = true; return true;
    case OPTION_TRACE: return take_path(id, text, &options->trace.path, error);
    case OPTION_TRACE_CORES: options->trace.cores = text; return true;
    case OPTION_TRACE_CYCLES: options->trace.cycles = text; return true;
    case OPTION_TRACE_THREAD: options->trace.thread = text; return true;
    case OPTION_TRACE_STATE: options->trace.shows_state = true; return true;
    case OPTION_CHECK: options->run.checks = true; return true;
    case OPTION_FAULTS: return take_path(id, text, &options->faults_path, error);
    case OPTION_PLUGIN: LIST_PUSH(options->plugins, text); return true;
    case OPTION_MAX_CYCLES: return parse_limit(id, text, &options->run.max_cycles, error);
    case OPTION_MAX_INSTRUCTIONS: return parse_limit(id, text, &options->run.max_instructions, error);
    case OPTION_MAX_KERNELS: return parse_limit(id, text, &options->run.max_kernels, error);
    case OPTION_MAX_SECONDS: return parse_seconds(text, &options->max_seconds, error);
    case OPTION_MEASURE: options->calibrate.measure = true; return true;
    case OPTION_API: options->calibrate.api = text; return true;
    case OPTION_L2: return parse_l2(text, &options->calibrate.l2_size, error);
    case OPTION_FIT: options->calibrate.fit = text; return true;
    case OPTION_BASE: options->calibrate.base = text; return true;
    case OPTION_OUTPUT: options->calibrate.output = text; return true;
    case OPTION_TARGET: return parse_choice(id, text, targets, &inject->target, error);
    case OPTION_FAULT_COUNT: return parse_number(id, text, 1, MAX_FAULTS, &inject->count, error);
    case OPTION_SEED: return parse_number(id, text, 0, INT64_MAX, &inject->seed, error);
    case OPTION_KIND: return parse_choice(id, text, kinds, &inject->kind, error);
    case OPTION_WIDTH: return parse_number(id, text, 1, MAX_FAULT_WIDTH, &inject->width, error);
    case OPTION_OUTPUT_FILE: LIST_PUSH(inject->output_files, text); return true;
    case OPTION_COMPARE: inject->compare = text; return true;
    case OPTION_NO_SNAPSHOTS: inject->takes_no_snapshots = true; return true;
    case OPTION_JOBS: return job_options_take_count(&inject->jobs, text, error);
    case OPTION_SLURM: inject->jobs.uses_slurm = true; return true;
    case OPTION_SBATCH: LIST_PUSH(inject->jobs.sbatch_options, text); return true;
    case OPTION_FOLDER: inject->folder = text; return true;
    default: options->wants_help = true; return true;
    }
}

bool options_parse(int argc, char **argv, OptionSet set, Options *options, Error *error)
{
    *options = (Options){.gpu.gpu = DEFAULT_GPU,
                         .inject = {.count = DEFAULT_FAULTS, .seed = 1, .width = 1},
                         .run = {.threads = available_processors(),
                                 .max_cycles = NO_LIMIT,
                                 .max_instructions = NO_LIMIT,
                                 .max_kernels = NO_LIMIT},
                         .max_seconds = INFINITY};
    CommandLine line = {argc, argv, rows, OPTION_COUNT, set, .ends_at_operand = set & (RUN | INJECT)};
    for (int id; (id = command_line_next(&line, error)) != NO_MORE_OPTIONS;)
        if (id == BAD_OPTION || !take_option(id, optarg, options, error))
            return false;
    options->operands = argv + optind;
    if (options->run.functional && options->run.max_cycles != NO_LIMIT)
        return fail(error, ERROR_INVALID,
                    "--functional counts no cycles; use --max-instructions instead of --max-cycles");
    if (options->run.functional)
        options->run.threads = 1;
    options->run.profiles = options->report_path || options->saves_profile;
    return true;
}

void options_free(Options *options)
{
    free(options->gpu.overrides.items);
    free(options->plugins.items);
    free(options->inject.output_files.items);
    free(options->inject.jobs.sbatch_options.items);
}
