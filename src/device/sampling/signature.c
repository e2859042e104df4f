#include "device/sampling/signature.h"

#include <math.h>
#include <string.h>

/* As shares of the larger value. An extreme varies by chance far more than a sum does. */
static const double SUM_TOLERANCE = 0.05, EXTREME_TOLERANCE = 0.10;

/* Among this many times as many lines, a few cold ones no longer matter. */
enum { LINES_THAT_HIDE_A_COLD_ONE = 8 };

void recent_lines_init(RecentLines *recent, const Config *config)
{
    recent->bits = highest_bit(config->l2_size / LINE_BYTES | 1);
    recent->lines = allocate(bit(recent->bits), sizeof *recent->lines);
}

/* Returns whether it was not there. */
static bool add_line(RecentLines *recent, uint64_t line)
{
    uint32_t *entry = &recent->lines[line_index(line, recent->bits)], tag = (uint32_t)(line >> recent->bits);
    bool is_cold = *entry != tag;
    *entry = tag;
    return is_cold;
}

void recent_lines_add_transfer(RecentLines *recent, Address address, uint64_t size)
{
    uint64_t end = divide_up(address + size, LINE_BYTES);
    for (uint64_t line = max_u64(address / LINE_BYTES, end - bit(recent->bits)); line < end; line++)
        add_line(recent, line);
}

Signature signature_of(const Launch *launch, const Recorder *recorder, RecentLines *recent)
{
    const AccessCounts *accesses = &recorder->counts;
    Signature signature = {
        .shape = {.dynamic_shared_bytes = launch->dynamic_shared_bytes,
                  .carveout_percent = launch->carveout_percent},
        .counts =
            {
                [COUNT_GROUPS] = launch->group_count,
                [COUNT_GROUPS_ON_A_CORE] = divide_up(launch->group_count, launch->config->core_count),
                [COUNT_WARP_INSTRUCTIONS] = launch_warp_instructions(launch),
                [COUNT_THREAD_INSTRUCTIONS] = launch_thread_instructions(launch),
                [COUNT_LINES] = accesses->lines,
                [COUNT_STRIDES] = accesses->strides,
                [COUNT_SLEEP] = accesses->sleep,
                [COUNT_LONGEST_WARP] = accesses->longest_warp,
                [COUNT_HEAVIEST_GROUP] = accesses->heaviest_group,
            },
        .executions = launch->tallies[0]->executions,
        .code_count = launch->kernel->code_count,
    };
    memcpy(signature.shape.block, launch->block, sizeof launch->block);
    memcpy(signature.shape.cluster, launch->cluster, sizeof launch->cluster);
    LIST_EACH(use, recorder->history->uses)
        signature.counts[COUNT_COLD_LINES] += add_line(recent, use->line);
    return signature;
}

static uint64_t difference(uint64_t a, uint64_t b) { return a > b ? a - b : b - a; }

static double paths_apart(const Signature *a, const Signature *b)
{
    uint64_t apart = 0, all = 1;
    for (uint32_t pc = 0; pc < a->code_count; pc++) {
        apart += difference(a->executions[pc], b->executions[pc]);
        all += max_u64(a->executions[pc], b->executions[pc]);
    }
    return (double)apart / (double)all;
}

void span_init(Span *span, const Signature *first)
{
    *span = (Span){.first = *first};
    size_t bytes = first->code_count * sizeof *first->executions;
    span->first.executions = memcpy(allocate(1, bytes), first->executions, bytes);
    memcpy(span->least, first->counts, sizeof span->least);
    memcpy(span->most, first->counts, sizeof span->most);
}

void span_widen(Span *span, const Signature *signature)
{
    for (SignatureCount i = 0; i < SIGNATURE_COUNTS; i++) {
        span->least[i] = min_u64(span->least[i], signature->counts[i]);
        span->most[i] = max_u64(span->most[i], signature->counts[i]);
    }
    span->most_paths_apart = fmax(span->most_paths_apart, paths_apart(&span->first, signature));
}

double span_distance(const Span *span, const Signature *signature, double enough)
{
    if (memcmp(&span->first.shape, &signature->shape, sizeof(Shape)) != 0)
        return INFINITY;
    double distance = 0;
    for (SignatureCount i = 0; i < SIGNATURE_COUNTS && distance <= enough; i++) {
        uint64_t count = signature->counts[i], edge = min_u64(max_u64(count, span->least[i]), span->most[i]);
        uint64_t floor =
            i == COUNT_COLD_LINES ? signature->counts[COUNT_LINES] / LINES_THAT_HIDE_A_COLD_ONE : 0;
        double share = (double)difference(count, edge) / (double)max_u64(max_u64(count, edge), floor + 1);
        distance = fmax(distance, share / (i < COUNT_LONGEST_WARP ? SUM_TOLERANCE : EXTREME_TOLERANCE));
    }
    if (distance > enough)
        return distance;
    return fmax(distance, (paths_apart(&span->first, signature) - span->most_paths_apart) / SUM_TOLERANCE);
}
