#include "cli/tracing.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/console.h"
#include "cli/run_files.h"
#include "cli/trace_choice.h"
#include "tools/trace/outcome.h"
#include "tools/trace/trace_file.h"

static bool check_combination(const Options *options, Error *error)
{
    const TraceOptions *trace = &options->trace;
    if (trace->cores && !trace->path)
        return fail(error, ERROR_INVALID, "--trace-cores needs --trace FILE.json");
    if (trace->cycles && !trace->cores)
        return fail(error, ERROR_INVALID, "--trace-cycles needs --trace-cores");
    if (trace->cores && options->run.functional)
        return fail(error, ERROR_INVALID, "--trace-cores needs a timed run, not --functional");
    return !trace->shows_state || trace->thread ||
           fail(error, ERROR_INVALID, "--trace-state needs --trace-thread");
}

/* PTX has lines and machine code has addresses. */
static bool check_place(const Options *options, Error *error)
{
    const ThreadChoice *choice = &options->run.trace.choice;
    bool is_ptx = config_isa(&options->run.config) == ISA_PTX;
    return (is_ptx ? choice->address : choice->line) == TRACE_ANY ||
           fail(error, ERROR_INVALID, "--trace-thread %s: this GPU runs %s", options->trace.thread,
                is_ptx ? "PTX, which has no addresses; use line="
                       : "machine code, which has no lines; use address=");
}

static bool check_written(const char *path, int cause, Error *error)
{
    return !cause || fail(error, ERROR_INVALID, "cannot write %s: %s", path, strerror(cause));
}

static bool create_file(Options *options, Output *draft, Error *error)
{
    const char *path = options->trace.path, *suffix = strrchr(path, '.');
    if (!suffix || strcasecmp(suffix, ".json") != 0)
        return fail(error, ERROR_INVALID, "--trace %s: the name must end in .json", path);
    if (!run_file_check(options, "--trace", path, error))
        return false;
    struct stat file;
    bool exists = stat(path, &file) == 0;
    if (exists && !S_ISREG(file.st_mode))
        return fail(error, ERROR_INVALID, "--trace %s: that is not a regular file", path);
    if (exists && !output_open(draft, path, error))
        return false;
    const char *written = exists ? draft->temporary : path;
    return check_written(path, trace_file_create(written), error) &&
           check_written(path, realpath(written, options->run.trace.path) ? 0 : errno, error);
}

bool tracing_begin(Options *options, Output *draft, Error *error)
{
    const TraceOptions *trace = &options->trace;
    TraceRequest *request = &options->run.trace;
    *request = (TraceRequest){
        .last_cycle = NEVER, .follows_threads = trace->thread, .shows_state = trace->shows_state};
    if (!check_combination(options, error))
        return false;
    if (!trace->path && !trace->thread)
        return true;
    return (!trace->cores ||
            trace_parse_cores(trace->cores, options->run.config.core_count, request, error)) &&
           (!trace->cycles || trace_parse_cycles(trace->cycles, request, error)) &&
           (!trace->thread ||
            (trace_parse_threads(trace->thread, &request->choice, error) && check_place(options, error))) &&
           trace_outcome_create(&request->outcome_id, error) &&
           (!trace->path || create_file(options, draft, error));
}

static void explain_silence(const Options *options, const TraceOutcome *outcome)
{
    static const char *const causes[MATCH_COUNT] = {
        [MATCHED_LAUNCH] = "no such kernel was launched",
        [MATCHED_CODE] = "the kernel has no instruction there",
        [MATCHED_GROUP] = "no such work-group ran",
        [MATCHED_EXECUTION] = "the work-group has no such thread, or that never got there",
    };
    if (options->trace.cores && !outcome->timed_an_instruction)
        say("the trace has no instructions: none issued on those cores%s",
            options->trace.cycles ? " in those cycles, which count from the program's start" : "");
    for (size_t match = 0; options->trace.thread && match < MATCH_COUNT; match++) {
        if (!outcome->matched[match]) {
            say("--trace-thread %s matched nothing: %s", options->trace.thread, causes[match]);
            return;
        }
    }
}

bool tracing_end(const Options *options, Output *draft, Error *error)
{
    const char *path = options->trace.path;
    if (!path && !options->trace.thread)
        return true;
    int cause = path ? trace_file_mend(options->run.trace.path) : 0;
    const TraceOutcome *outcome = trace_outcome_attach(options->run.trace.outcome_id, error);
    if (!outcome)
        return false;
    explain_silence(options, outcome);
    return check_written(path, outcome->write_error, error) && check_written(path, cause, error) &&
           (!draft->file || output_commit(draft, error));
}
