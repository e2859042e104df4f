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
    Tally *tally = launch->tallies[0];
    Signature signature = {
        .shape = {.dynamic_shared_bytes = launch->dynamic_shared_bytes,
                  .carveout_percent = launch->carveout_percent},
        .groups = launch->group_count,
        .groups_on_a_core = divide_up(launch->group_count, launch->config->core_count),
        .warp_instructions = launch_warp_instructions(launch),
        .thread_instructions = launch_thread_instructions(launch),
        .accesses = recorder->counts,
        .executions = tally->executions,
        .code_count = launch->kernel->code_count,
    };
    memcpy(signature.shape.block, launch->block, sizeof launch->block);
    memcpy(signature.shape.cluster, launch->cluster, sizeof launch->cluster);
    LIST_EACH(use, recorder->history->uses)
        signature.cold_lines += add_line(recent, use->line);
    return signature;
}

static uint64_t difference(uint64_t a, uint64_t b) { return a > b ? a - b : b - a; }

static double share_apart(uint64_t a, uint64_t b, uint64_t least)
{
    return (double)difference(a, b) / (double)max_u64(max_u64(a, b), max_u64(least, 1));
}

static double paths_apart(const Signature *a, const Signature *b)
{
    uint64_t apart = 0, all = 1;
    for (uint32_t pc = 0; pc < a->code_count; pc++) {
        apart += difference(a->executions[pc], b->executions[pc]);
        all += max_u64(a->executions[pc], b->executions[pc]);
    }
    return (double)apart / (double)all;
}

double signature_distance(const Signature *a, const Signature *b)
{
    if (memcmp(&a->shape, &b->shape, sizeof a->shape) != 0)
        return INFINITY;
#define APART(count) share_apart(a->count, b->count, 0)
    const double sums[] = {
        APART(groups),
        APART(groups_on_a_core),
        APART(warp_instructions),
        APART(thread_instructions),
        APART(accesses.lines),
        APART(accesses.strides),
        APART(accesses.sleep),
        share_apart(a->cold_lines, b->cold_lines, a->accesses.lines / LINES_THAT_HIDE_A_COLD_ONE),
    };
    double distance = fmax(APART(accesses.longest_warp), APART(accesses.heaviest_group)) / EXTREME_TOLERANCE;
    for (size_t i = 0; i < COUNT_OF(sums); i++)
        distance = fmax(distance, sums[i] / SUM_TOLERANCE);
    return distance > 1 ? distance : fmax(distance, paths_apart(a, b) / SUM_TOLERANCE);
}
