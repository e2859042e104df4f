/* --trace: launches and transfers on their queues, and work-groups and instructions on their cores.
 *
 * The format knows processes and threads, and a thread's slices must not overlap unless they nest. So the
 * queues are a process and each core is one, and a track has as many threads, its lanes, as it needs. */
#include <inttypes.h>
#include <stdlib.h>

#include "exec/context.h"
#include "exec/listing.h"
#include "tools/trace/trace_file.h"
#include "tools/trace/tracers.h"
#include "tools/trace/words.h"

enum { WRITE_AT_BYTES = 1 << 20, PIDS_OF_A_PROGRAM = 10000, SORTED_LANES = 1000 };

/* Perfetto reads these as Linux's, where no two threads or processes share a number. A track takes them in
 * blocks, so that its lanes stay together in a viewer that sorts by them. */
enum { FIRST_TID = 1000 * 1000 * 1000, TID_BLOCK = 64 };

typedef struct {
    unsigned tid;
    Cycle free_at;
} Lane;

typedef LIST(Lane) Track;

/* A launch or a work-group that has not ended. */
typedef struct {
    const Launch *launch;
    const Group *group; /* NULL for the launch itself */
    Cycle start;
    size_t track, lane;
    uint64_t restored_bytes, saved_bytes; /* of a work-group that a context switch brought or took */
} OpenSlice;

typedef struct {
    unsigned pid;
    LIST(Track) tracks; /* by queue; or a core's work-groups, and then its slots for warps */
    LIST(OpenSlice) open;
} Process;

typedef struct {
    Tool tool;
    const TraceRequest *request;
    TraceOutcome *outcome;
    uint64_t megahertz;
    unsigned program;
    Process *processes; /* the queues, and then the cores */
    size_t process_count;
    Cycle now, written_until;
    FILE *out; /* what has not been written yet */
    char *text;
    size_t size;
    const Kernel *named; /* while a launch of it runs */
    char *name;
} Tracer;

static Process *queues_of(const Tracer *tracer) { return tracer->processes; }
static Process *core_of(const Tracer *tracer, unsigned core) { return &tracer->processes[1 + core]; }

static const char *name_of(Tracer *tracer, const Kernel *kernel)
{
    if (tracer->named != kernel) {
        free(tracer->name);
        tracer->name = brief_name(kernel);
        tracer->named = kernel;
    }
    return tracer->name;
}

/* Leaves the event's arguments open. */
static void begin_metadata(Tracer *tracer, const Process *process, unsigned tid, const char *name)
{
    fprintf(tracer->out, ",{\"ph\":\"M\",\"pid\":%u,\"tid\":%u,\"name\":\"%s\",\"args\":{", process->pid, tid,
            name);
}

static void introduce_process(Tracer *tracer, Process *process)
{
    unsigned index = (unsigned)(process - tracer->processes);
    process->pid = tracer->program * PIDS_OF_A_PROGRAM + 1 + index;
    begin_metadata(tracer, process, 0, "process_name");
    fputs("\"name\":\"", tracer->out);
    if (index)
        fprintf(tracer->out, "Core %u", index - 1);
    else
        fputs("Queues", tracer->out);
    if (tracer->program)
        fprintf(tracer->out, " of program %u", tracer->program + 1);
    fputs("\"}}\n", tracer->out);
    begin_metadata(tracer, process, 0, "process_sort_index");
    fprintf(tracer->out, "\"sort_index\":%u}}\n", process->pid);
}

static void add_lane(Tracer *tracer, Process *process, size_t track)
{
    if (!process->pid)
        introduce_process(tracer, process);
    Track *lanes = &process->tracks.items[track];
    unsigned tid = lanes->count % TID_BLOCK ? lanes->items[lanes->count - 1].tid + 1
                                            : FIRST_TID + TID_BLOCK * tracer->outcome->tid_blocks++;
    begin_metadata(tracer, process, tid, "thread_name");
    if (process == queues_of(tracer))
        fprintf(tracer->out, "\"name\":\"Queue %zu\"}}\n", track);
    else if (track)
        fprintf(tracer->out, "\"name\":\"Warp slot %zu\"}}\n", track - 1);
    else
        fputs("\"name\":\"Work-groups\"}}\n", tracer->out);
    begin_metadata(tracer, process, tid, "thread_sort_index");
    fprintf(tracer->out, "\"sort_index\":%zu}}\n", track * SORTED_LANES + lanes->count);
    LIST_PUSH(*lanes, (Lane){.tid = tid});
}

/* Books the track's first lane that is free from `start` on. */
static size_t book_lane(Tracer *tracer, Process *process, size_t track, Cycle start, Cycle end)
{
    while (process->tracks.count <= track)
        LIST_PUSH(process->tracks, (Track){0});
    Track *lanes = &process->tracks.items[track];
    size_t lane = 0;
    while (lane < lanes->count && lanes->items[lane].free_at > start)
        lane++;
    if (lane == lanes->count)
        add_lane(tracer, process, track);
    lanes->items[lane].free_at = end;
    return lane;
}

static Lane *lane_of(const Process *process, size_t track, size_t lane)
{
    return &process->tracks.items[track].items[lane];
}

/* A viewer drops a slice that starts before its neighbour has ended. Perfetto keeps whole nanoseconds, so
 * both ends are rounded alike. Chromium adds microseconds in floating point, so a slice ends a picosecond
 * early. */
static void begin_slice(Tracer *tracer, const Process *process, const Lane *lane, const char *category,
                        const char *name, Cycle start, Cycle end)
{
    uint64_t from = start * 1000 / tracer->megahertz, span = end * 1000 / tracer->megahertz - from;
    uint64_t picoseconds = span ? span * 1000 - 1 : 0;
    fprintf(tracer->out,
            ",{\"ph\":\"X\",\"pid\":%u,\"tid\":%u,\"ts\":%" PRIu64 ".%03" PRIu64 ",\"dur\":%" PRIu64
            ".%06" PRIu64 ",\"cat\":\"%s\",\"name\":",
            process->pid, lane->tid, from / 1000, from % 1000, picoseconds / 1000000, picoseconds % 1000000,
            category);
    print_json_string(tracer->out, name);
    fprintf(tracer->out, ",\"args\":{\"start_cycle\":%" PRIu64 ",\"cycles\":%" PRIu64, start, end - start);
}

static void add_triple(Tracer *tracer, const char *key, const uint32_t values[3])
{
    fprintf(tracer->out, ",\"%s\":\"%u,%u,%u\"", key, values[0], values[1], values[2]);
}

static void write_open_slice(Tracer *tracer, const Process *process, const OpenSlice *slice, Cycle end,
                             bool is_finished)
{
    const Launch *launch = slice->launch;
    begin_slice(tracer, process, lane_of(process, slice->track, slice->lane),
                slice->group ? "work-group" : "kernel", name_of(tracer, launch->kernel), slice->start,
                max_u64(end, slice->start));
    fprintf(tracer->out, ",\"launch\":%" PRIu64, launch->number);
    if (slice->group) {
        add_triple(tracer, "group", slice->group->id);
        if (slice->restored_bytes)
            fprintf(tracer->out, ",\"restored_bytes\":%" PRIu64, slice->restored_bytes);
        if (slice->saved_bytes)
            fprintf(tracer->out, ",\"saved_bytes\":%" PRIu64, slice->saved_bytes);
    } else {
        add_triple(tracer, "grid", launch->grid);
        add_triple(tracer, "block", launch->block);
    }
    if (launch->timing == TIMING_UNTIMED)
        fputs(",\"untimed\":true", tracer->out);
    fputs(is_finished ? "}}" : ",\"unfinished\":true}}", tracer->out);
}

static void open_slice(Tracer *tracer, Process *process, OpenSlice slice)
{
    slice.lane = book_lane(tracer, process, slice.track, slice.start, NEVER);
    LIST_PUSH(process->open, slice);
}

/* That of `group`, or with NULL all of the launch's. */
static void close_slices(Tracer *tracer, Process *process, const Launch *launch, const Group *group,
                         Cycle end, bool is_finished)
{
    size_t kept = 0;
    LIST_EACH(slice, process->open) {
        if (slice->launch != launch || (group && slice->group != group)) {
            process->open.items[kept++] = *slice;
            continue;
        }
        write_open_slice(tracer, process, slice, end, is_finished);
        fputc('\n', tracer->out);
        lane_of(process, slice->track, slice->lane)->free_at = max_u64(end, slice->start);
    }
    process->open.count = kept;
}

static void launch_started(Tool *tool, const Launch *launch)
{
    Tracer *tracer = (Tracer *)tool;
    open_slice(tracer, queues_of(tracer),
               (OpenSlice){.launch = launch, .start = launch->start, .track = launch->stream});
}

static void launch_ended(Tool *tool, const Launch *launch, Cycle end)
{
    Tracer *tracer = (Tracer *)tool;
    for (size_t index = 0; index < tracer->process_count; index++)
        close_slices(tracer, &tracer->processes[index], launch, NULL, end, launch->state == LAUNCH_FINISHED);
    tracer->named = NULL;
}

static void group_started(Tool *tool, Group *group, unsigned core, Cycle now)
{
    Tracer *tracer = (Tracer *)tool;
    open_slice(tracer, core_of(tracer, core),
               (OpenSlice){.launch = group->launch, .group = group, .start = now});
}

static void group_ended(Tool *tool, Group *group, unsigned core, Cycle now)
{
    Tracer *tracer = (Tracer *)tool;
    close_slices(tracer, core_of(tracer, core), group->launch, group, now, true);
}

static void group_saved(Tool *tool, Group *group, unsigned core, Cycle now)
{
    LIST_EACH(slice, core_of((Tracer *)tool, core)->open)
        if (slice->group == group)
            slice->saved_bytes = modelled_context_bytes(group->launch, group->live_warps);
    group_ended(tool, group, core, now);
}

static void group_restored(Tool *tool, Group *group, unsigned core, Cycle now)
{
    Tracer *tracer = (Tracer *)tool;
    open_slice(tracer, core_of(tracer, core),
               (OpenSlice){.launch = group->launch,
                           .group = group,
                           .start = now,
                           .restored_bytes = modelled_context_bytes(group->launch, group->live_warps)});
}

static void add_instruction_text(Tracer *tracer, const Kernel *kernel, uint32_t pc)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    print_instruction_place(out, kernel, pc);
    fputs("  ", out);
    kernel_print_instruction(kernel, pc, out);
    fclose(out);
    fputs(",\"instruction\":", tracer->out);
    print_json_string(tracer->out, text);
    free(text);
}

static void instruction_timed(Tool *tool, const InsnTiming *timing)
{
    Tracer *tracer = (Tracer *)tool;
    const TraceRequest *request = tracer->request;
    if (!(request->cores[timing->core / 64] & bit(timing->core % 64)) ||
        timing->issued < request->first_cycle || timing->issued > request->last_cycle)
        return;
    tracer->outcome->timed_an_instruction = true;
    const Kernel *kernel = timing->launch->kernel;
    Process *core = core_of(tracer, timing->core);
    size_t track = 1 + timing->slot, lane = book_lane(tracer, core, track, timing->issued, timing->done);
    begin_slice(tracer, core, lane_of(core, track, lane), "instruction", kernel->origins[timing->pc].mnemonic,
                timing->issued, timing->done);
    fprintf(tracer->out, ",\"launch\":%" PRIu64, timing->launch->number);
    add_triple(tracer, "group", timing->group);
    fprintf(tracer->out, ",\"warp\":%u", timing->warp);
    add_instruction_text(tracer, kernel, timing->pc);
    fputs("}}\n", tracer->out);
}

static void transfer_ended(Tool *tool, const char *kind, uint64_t queue, uint64_t bytes, Cycle start,
                           Cycle end)
{
    Tracer *tracer = (Tracer *)tool;
    Process *queues = queues_of(tracer);
    size_t lane = book_lane(tracer, queues, queue, start, end);
    begin_slice(tracer, queues, lane_of(queues, queue, lane), "transfer", kind, start, end);
    fprintf(tracer->out, ",\"bytes\":%" PRIu64 "}}\n", bytes);
}

static void flush(Tool *tool)
{
    Tracer *tracer = (Tracer *)tool;
    if (!ftell(tracer->out) && tracer->now == tracer->written_until)
        return;
    for (const Process *process = tracer->processes; process < tracer->processes + tracer->process_count;
         process++)
        LIST_EACH(slice, process->open)
            write_open_slice(tracer, process, slice, tracer->now, false);
    fflush(tracer->out);
    if (!tracer->outcome->write_error) {
        int cause = trace_file_append(tracer->request->path, tracer->text, tracer->size);
        atomic_compare_exchange_strong(&tracer->outcome->write_error, &(int){0}, cause);
    }
    rewind(tracer->out);
    tracer->written_until = tracer->now;
}

static void advanced(Tool *tool, Cycle now)
{
    Tracer *tracer = (Tracer *)tool;
    tracer->now = now;
    if (ftell(tracer->out) >= WRITE_AT_BYTES)
        flush(tool);
}

Tool *timeline_tracer_create(const RunOptions *options, TraceOutcome *outcome)
{
    Tracer *tracer = allocate(1, sizeof *tracer);
    *tracer = (Tracer){.tool = {.launch_started = launch_started,
                                .launch_ended = launch_ended,
                                .group_started = group_started,
                                .group_ended = group_ended,
                                .group_saved = group_saved,
                                .group_restored = group_restored,
                                .instruction_timed = instruction_timed,
                                .advanced = advanced,
                                .transfer_ended = transfer_ended,
                                .flush = flush},
                       .request = &options->trace,
                       .outcome = outcome,
                       .megahertz = options->config.core_clock,
                       .program = outcome->programs++,
                       .process_count = 1 + options->config.core_count};
    tracer->processes = allocate(tracer->process_count, sizeof(Process));
    tracer->out = open_memstream(&tracer->text, &tracer->size);
    return &tracer->tool;
}
