#include "report/results.h"

#include <libiberty/hashtab.h>
#include <lz4.h>
#include <stdlib.h>
#include <string.h>

#include "base/session_protocol.h"
#include "report/text.h"

static hashval_t function_hash(const void *function)
{
    return htab_hash_string(((const Function *)function)->symbol);
}

static int function_has_symbol(const void *function, const void *symbol)
{
    return strcmp(((const Function *)function)->symbol, symbol) == 0;
}

static void function_free(void *entry)
{
    Function *function = entry;
    free(function->symbol);
    free(function->name);
    free(function->sample);
    free(function);
}

static const Function *function_of(Results *results, const char *symbol, const KernelRecord *record)
{
    if (!results->functions)
        results->functions = htab_create(16, function_hash, function_has_symbol, function_free);
    void **slot = htab_find_slot_with_hash(results->functions, symbol, htab_hash_string(symbol), INSERT);
    if (!*slot) {
        Function *function = allocate(1, sizeof *function);
        *function =
            (Function){.symbol = text_format("%s", symbol),
                       .name = text_demangle(symbol, false),
                       .sample = memcpy(allocate(1, sizeof *record), record, record_used_bytes(record)),
                       .index = results->function_count++};
        *slot = function;
    }
    return *slot;
}

static StoredLaunch pack(const Function *function, const KernelRecord *record)
{
    char packed[LZ4_COMPRESSBOUND(sizeof *record)];
    LZ4_stream_t stream;
    LZ4_initStream(&stream, sizeof stream);
    LZ4_loadDict(&stream, (const char *)function->sample, (int)record_used_bytes(function->sample));
    int bytes = LZ4_compress_fast_continue(&stream, (const char *)record, packed,
                                           (int)record_used_bytes(record), sizeof packed, 1);
    return (StoredLaunch){function, memcpy(allocate(1, bytes), packed, bytes), bytes, record->cycles,
                          record->warp_instructions};
}

static void unpack(const StoredLaunch *launch, KernelRecord *record)
{
    const KernelRecord *sample = launch->function->sample;
    LZ4_decompress_safe_usingDict(launch->packed, (char *)record, launch->packed_bytes, sizeof *record,
                                  (const char *)sample, (int)record_used_bytes(sample));
}

static int compare_opcodes(const void *a, const void *b)
{
    return strcmp(((const OpcodeCount *)a)->name, ((const OpcodeCount *)b)->name);
}

const Function *results_add(Results *results, size_t process, const char *symbol, KernelRecord *record)
{
    qsort(record->by_opcode, record->opcode_count, sizeof(OpcodeCount), compare_opcodes);
    const Function *function = function_of(results, symbol, record);

    ProcessResults *owner = &results->processes.items[process];
    while (owner->launches.count <= record->launch)
        LIST_PUSH(owner->launches, (StoredLaunch){0});
    StoredLaunch *launch = &owner->launches.items[record->launch];
    results->launches += !launch->function;
    results->launches_by_timing[record->timing] += !launch->function;
    results->cycles += record->cycles - launch->cycles;
    results->warp_instructions += record->warp_instructions - launch->warp_instructions;
    free(launch->packed);
    *launch = pack(function, record);

    /* A process that is killed reports no time after its last record. */
    owner->elapsed = max_u64(owner->elapsed, record->start_cycle + record->cycles);
    return function;
}

bool results_next(const Results *results, LaunchCursor *cursor)
{
    for (; cursor->process < results->processes.count; cursor->process++, cursor->number = 0) {
        const ProcessResults *process = &results->processes.items[cursor->process];
        while (cursor->number < process->launches.count) {
            const StoredLaunch *launch = &process->launches.items[cursor->number++];
            if (!launch->function)
                continue;
            cursor->function = launch->function;
            unpack(launch, &cursor->record);
            cursor->record.start_cycle += cursor->process_start;
            cursor->has_exact_start = !cursor->not_timed;
            cursor->not_timed += cursor->record.timing != TIMING_TIMED;
            return true;
        }
        cursor->process_start += process->elapsed;
    }
    return false;
}

Cycle results_elapsed(const Results *results)
{
    Cycle elapsed = 0;
    LIST_EACH(process, results->processes)
        elapsed += process->elapsed;
    return elapsed;
}

double results_host_seconds(const Results *results)
{
    double seconds = 0;
    LIST_EACH(process, results->processes)
        seconds += process->host_seconds;
    return seconds;
}

void results_free(Results *results)
{
    LIST_EACH(process, results->processes) {
        LIST_EACH(launch, process->launches)
            free(launch->packed);
        free(process->launches.items);
    }
    free(results->processes.items);
    profiles_free(&results->profiles);
    for (NoteList list = 0; list < NOTE_LIST_COUNT; list++)
        notes_free(&results->notes[list]);
    if (results->functions)
        htab_delete(results->functions);
}

static void add_all(uint64_t *sums, const uint64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sums[i] += values[i];
}

void record_accumulate(KernelRecord *sum, const KernelRecord *record)
{
    sum->cycles += record->cycles;
    sum->groups_finished += record->groups_finished;
    sum->warp_instructions += record->warp_instructions;
    sum->thread_instructions += record->thread_instructions;
    add_all(sum->counters.values, record->counters.values, COUNTER_COUNT);
    add_all(sum->by_class, record->by_class, COUNT_OF(sum->by_class));
    add_all(sum->by_active_lanes, record->by_active_lanes, COUNT_OF(sum->by_active_lanes));
    add_all((uint64_t *)&sum->clauses, (const uint64_t *)&record->clauses,
            sizeof sum->clauses / sizeof(uint64_t));
}

void opcodes_accumulate(OpcodeCounts *sum, const KernelRecord *record)
{
    size_t at = 0;
    for (const OpcodeCount *opcode = record->by_opcode; opcode < record->by_opcode + record->opcode_count;
         opcode++) {
        while (at < sum->count && strcmp(sum->items[at].name, opcode->name) < 0)
            at++;
        if (at < sum->count && strcmp(sum->items[at].name, opcode->name) == 0) {
            sum->items[at].count += opcode->count;
            continue;
        }
        LIST_PUSH(*sum, *opcode);
        OpcodeCount *place = &sum->items[at];
        memmove(place + 1, place, (sum->count - 1 - at) * sizeof *place);
        *place = *opcode;
    }
}
