#include "tools/check/memory/doubts.h"

#include <stdlib.h>
#include <string.h>

#include "exec/store_log.h"

enum { LINE_WORDS = HOST_CACHE_LINE / sizeof(uint64_t), TRIAL_COUNT = 4 };

/* The doubts about one host cache line of a warp's block, which is never more than one row. */
typedef struct {
    uint64_t bits[LINE_WORDS];
    Origin origin; /* 0 if no bit is set */
} Line;

struct Doubts {
    uint32_t registers_offset, line_count;
    bool lists_operands; /* an instruction touches no register but those in its Insn */
    Origin latest;
    Line lines[];
};

typedef LIST(uint64_t) Room;

struct Trials {
    Exec x;
    Footprint footprints[2];
    Launch launch;
    Group group;
    StoreLog log;
    Fault fault;
    Room warps[2], shared, tally;
    LIST(Line) results; /* empty if the step was not tried */
    LaneMask unsure;
    Origin origin;
};

Trials *trials_create(void) { return allocate_aligned(sizeof(Trials)); }

Doubts *doubts_create(const Launch *launch)
{
    uint32_t line_count = launch->local_offset / HOST_CACHE_LINE;
    Doubts *doubts = allocate(1, sizeof *doubts + line_count * sizeof(Line));
    doubts->registers_offset = launch->registers_offset;
    doubts->line_count = line_count;
    doubts->lists_operands = config_isa(launch->config) == ISA_PTX;
    return doubts;
}

bool doubts_are_over(const Doubts *doubts) { return !doubts->latest; }

static void *take_room(Room *room, size_t bytes)
{
    size_t words = (bytes + HOST_CACHE_LINE) / sizeof(uint64_t) + 1;
    if (room->capacity < words) {
        free(room->items);
        *room = (Room){.items = allocate(words, sizeof(uint64_t)), .capacity = words};
    }
    return (uint8_t *)room->items + (-(uintptr_t)room->items & (HOST_CACHE_LINE - 1));
}

/* An operand does not say how wide it is, so this may also look at the next row. */
static Origin origin_of_operand(const Doubts *doubts, Operand operand, unsigned lanes)
{
    size_t first = (doubts->registers_offset + operand.offset) / HOST_CACHE_LINE;
    size_t end = min_u64(first + lanes / LINE_WORDS, doubts->line_count);
    for (size_t line = first; line < end && operand.pool == POOL_REGISTERS; line++)
        if (doubts->lines[line].origin)
            return doubts->lines[line].origin;
    return 0;
}

static Origin origin_of_operands(const Doubts *doubts, const Insn *in, unsigned lanes)
{
    Origin origin = in->flags & INSN_GUARDED ? origin_of_operand(doubts, in->guard, lanes) : 0;
    for (unsigned i = 0; i < in->src_count && !origin; i++)
        origin = origin_of_operand(doubts, in->src[i], lanes);
    for (unsigned i = 0; i < in->dst_count && !origin; i++)
        origin = origin_of_operand(doubts, in->dst[i], lanes);
    return origin;
}

/* Zeros, ones, large positive numbers that differ from place to place, and their complements. */
static uint64_t trial_bits(unsigned trial, size_t word)
{
    uint64_t scattered = ((word + 1) * 0x9e3779b97f4a7c15 & 0x0f3f3f3f0f3f3f3f) | 0x5040404050404040;
    return (trial < 2 ? 0 : scattered) ^ (trial % 2 ? UINT64_MAX : 0);
}

/* Nothing that the copy does can be seen outside it: its stores go to a log and to a shared memory of its
 * own.
 */
static const Warp *run_trial(Trials *trials, const Doubts *doubts, const Exec *real, const Insn *in,
                             unsigned trial)
{
    const Launch *launch = real->launch;
    Warp *warp = take_room(&trials->warps[trial > 0], launch->warp_bytes);
    uint64_t *words = memcpy(warp, real->warp, launch->local_offset);
    for (size_t line = 0; line < doubts->line_count; line++)
        for (size_t i = 0, word = line * LINE_WORDS; doubts->lines[line].origin && i < LINE_WORDS;
             i++, word++)
            words[word] ^= (words[word] ^ trial_bits(trial, word)) & doubts->lines[line].bits[i];

    Group *group = &trials->group;
    *group = *real->group;
    memset(group->barriers, 0, sizeof group->barriers);
    group->mbarriers.asleep = 0;
    group->sync = (GroupSync){0};
    group->cluster = NULL;
    group->launch = &trials->launch;
    group->shared = take_room(&trials->shared, launch->shared_bytes + LINE_BYTES);
    group->warps = host_pointer((uintptr_t)warp - warp->index * launch->warp_bytes);
    Exec *x = &trials->x;
    memcpy(x, real, offsetof(Exec, access));
    x->tally = take_room(&trials->tally, sizeof(Tally) + launch->kernel->code_count * sizeof(uint64_t));
    x->log = &trials->log;
    x->fault = &trials->fault;
    x->footprint = &trials->footprints[trial > 0];
    x->footprint->count = 0;
    exec_bind(x, group, warp);
    unobserved_step(x, in);

    store_log_free(&trials->log);
    free(trials->fault.message);
    trials->log = (StoreLog){0};
    trials->fault = (Fault){0};
    return warp;
}

/* Which lanes load shared or local memory, and from where, only puts their results in doubt: a merge may run
 * on past the end of its lists, and discard what it finds there. */
static Use compare_footprints(const Footprint *a, const Footprint *b, LaneMask *unsure)
{
    static const Touch none;
    for (unsigned i = 0; i < a->count || i < b->count; i++) {
        const Touch *one = i < a->count ? &a->touches[i] : &none,
                    *other = i < b->count ? &b->touches[i] : &none;
        const Touch *touch = one->lanes ? one : other;
        LaneMask switched = one->lanes ^ other->lanes, moved = 0;
        FOR_EACH_LANE(lane, one->lanes & other->lanes)
            moved |= (LaneMask)(one->address[lane] != other->address[lane]) << lane;
        if (touch->kind == INSN_LOAD && (touch->space == SPACE_SHARED || touch->space == SPACE_LOCAL))
            *unsure |= switched | moved;
        else if (switched | moved)
            return moved ? USE_IN_ADDRESS : USE_IN_BRANCH;
    }
    return USE_NONE;
}

static void note_differences(Trials *trials, const Doubts *doubts, const uint64_t *a, const uint64_t *b,
                             Origin origin)
{
    for (size_t index = 0; index < doubts->line_count; index++, a += LINE_WORDS, b += LINE_WORDS) {
        if (!memcmp(a, b, HOST_CACHE_LINE))
            continue;
        Line *line = &trials->results.items[index];
        for (size_t i = 0; i < LINE_WORDS; i++)
            line->bits[i] |= a[i] ^ b[i];
        line->origin = doubts->lines[index].origin ?: origin;
    }
}

/* Whether both sides of a branch only compute, until they join. Only PTX's branches say where that is. */
static bool only_selects(const Exec *x, const Insn *in)
{
    const Kernel *kernel = x->launch->kernel;
    uint32_t pc = x->warp->pc, target = in->branch.target, join = in->branch.join;
    if (config_isa(x->launch->config) != ISA_PTX || !(in->flags & INSN_BRANCH) || target <= pc ||
        target > join || join >= kernel->code_count)
        return false;
    while (pc < join && !(kernel->code[pc].flags & (INSN_STORE | INSN_ATOMIC | INSN_SERVICE)))
        pc++;
    return pc == join;
}

Use doubts_try(Doubts *doubts, Trials *trials, const Exec *x, const Insn *in, Origin *origin)
{
    trials->results.count = 0;
    trials->unsure = 0;
    *origin = origin_of_operands(doubts, in, x->lanes);
    if ((!*origin && doubts->lists_operands) || only_selects(x, in))
        return USE_NONE;
    /* Neither a service nor a bulk copy can be tried. */
    if (in->flags & (INSN_SERVICE | INSN_BULK)) {
        for (unsigned i = 0; i < in->dst_count; i++)
            FOR_EACH_LANE(lane, x->warp->active)
                doubts_load(doubts, &(Data){.operands = {in->dst[i]}, .count = 1, .element_bytes = 4}, lane,
                            0, 0);
        return USE_NONE;
    }
    *origin = trials->origin = *origin ?: doubts->latest;
    LIST_RESERVE(trials->results, doubts->line_count);
    trials->results.count = doubts->line_count;
    memset(trials->results.items, 0, doubts->line_count * sizeof(Line));
    trials->launch = *x->launch;
    trials->launch.tools = NULL;

    const Warp *first = run_trial(trials, doubts, x, in, 0);
    for (unsigned trial = 1, faults = 0; trial < TRIAL_COUNT; trial++) {
        const Warp *other = run_trial(trials, doubts, x, in, trial);
        if ((first->state == WARP_FAULTED) != (other->state == WARP_FAULTED) && in->flags & INSN_ACCESS) {
            if (++faults == TRIAL_COUNT - 1)
                return USE_IN_ADDRESS;
            continue;
        }
        if (first->pc != other->pc || first->active != other->active || first->state != other->state)
            return USE_IN_BRANCH;
        Use use = compare_footprints(&trials->footprints[0], &trials->footprints[1], &trials->unsure);
        if (use)
            return use;
        note_differences(trials, doubts, (const uint64_t *)first, (const uint64_t *)other, *origin);
    }
    return USE_NONE;
}

Origin trials_doubt_load(const Trials *trials, unsigned lane)
{
    return trials->unsure & bit(lane) ? trials->origin : 0;
}

void doubts_commit(Doubts *doubts, const Trials *trials)
{
    if (trials->results.count == 0)
        return;
    memcpy(doubts->lines, trials->results.items, doubts->line_count * sizeof(Line));
    Origin left = 0;
    for (size_t line = 0; line < doubts->line_count && left != doubts->latest; line++)
        left = doubts->lines[line].origin ?: left;
    doubts->latest = left;
}

/* Where the first byte of a lane's element is in the warp's block. */
static size_t place_of(const Doubts *doubts, const Data *data, unsigned element, unsigned lane)
{
    return doubts->registers_offset + data->operands[element].offset +
           (data->is_scalar ? 0 : lane * register_bytes(data->element_bytes)) +
           (data->part == HIGH_HALF ? 2 : 0);
}

static uint8_t bits_at(const Line *lines, size_t place)
{
    return ((const uint8_t *)lines[place / HOST_CACHE_LINE].bits)[place % HOST_CACHE_LINE];
}

Doubted doubts_stored(const Doubts *doubts, const Data *data, unsigned lane)
{
    const Line *lines = doubts->lines;
    Doubted doubted = {0};
    for (unsigned element = 0; element < data->count; element++) {
        size_t place = place_of(doubts, data, element, lane);
        for (unsigned byte = 0; byte < data->element_bytes && data->operands[element].pool == POOL_REGISTERS;
             byte++) {
            uint8_t bits = bits_at(lines, place + byte);
            if (!bits)
                continue;
            doubted.bytes |= bit(element * data->element_bytes + byte);
            doubted.is_computed |= bits != UINT8_MAX;
            doubted.origin = lines[place / HOST_CACHE_LINE].origin;
        }
    }
    return doubted;
}

void doubts_load(Doubts *doubts, const Data *data, unsigned lane, uint64_t bytes, Origin origin)
{
    size_t width = data->part ? 2 : register_bytes(data->element_bytes);
    for (unsigned element = 0; element < data->count; element++, bytes >>= data->element_bytes) {
        if (data->operands[element].pool != POOL_REGISTERS)
            continue;
        size_t place = place_of(doubts, data, element, lane);
        Line *line = &doubts->lines[place / HOST_CACHE_LINE];
        uint64_t own = bytes & low_bits(data->element_bytes);
        for (size_t byte = 0; byte < width; byte++)
            ((uint8_t *)line->bits)[place % HOST_CACHE_LINE + byte] = own & bit(byte) ? UINT8_MAX : 0;
        if (own)
            doubts->latest = line->origin = origin;
    }
}
