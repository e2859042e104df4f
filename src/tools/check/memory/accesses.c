/* Checks every access against its allocation, and follows what is read before it is written.
 *
 * A whole warp is cleared at once where it can be. Only an access that fails that is looked at lane by lane.
 */
#include <stdlib.h>
#include <string.h>

#include "exec/access.h"
#include "exec/transfer.h"
#include "tools/check/memory/checker.h"

/* Doubtful values. */

static const Suspect *suspect_behind(const Step *step, Origin origin)
{
    return &step->group->origins.items[origin - 1];
}

/* One lane stands for all that a warp reads by an instruction. 0 if there is nothing more to learn from it.
 */
static Origin origin_of(const Step *step, FindingKind kind, const Touch *touch, unsigned lane)
{
    if (step_has_reported(step, kind, step->pc))
        return 0;
    __auto_type origins = &step->group->origins;
    bool is_crowded = origins->count >= WRITTEN / 2;
    for (size_t i = origins->count; i-- > 0;) {
        const Suspect *known = &origins->items[i];
        if (known->culprit.pc == step->pc && known->kind == kind &&
            (is_crowded || known->warp == step->x->warp->index))
            return (Origin)(i + 1);
    }
    if (origins->count == WRITTEN - 1)
        return 0;
    LIST_PUSH(*origins, suspect_of(step, kind, touch, lane));
    return (Origin)origins->count;
}

void memory_end_doubts(Checker *checker, WarpShadow *warp)
{
    if (warp->doubts && --checker->doubting_warps == 0)
        checker->tool.watched_flags = WATCHED_FLAGS;
    free(warp->doubts);
    warp->doubts = NULL;
}

void memory_before_step(Tool *tool, Exec *x, const Insn *in)
{
    Checker *checker = (Checker *)tool;
    checker->move_count = 0;
    if (LIKELY(!checker->doubting_warps))
        return;
    Step step = step_of(tool, x, in);
    Origin origin;
    Use use = step.warp->doubts ? doubts_try(step.warp->doubts, checker->trials, x, in, &origin) : USE_NONE;
    if (use) {
        suspect_report(&step, suspect_behind(&step, origin),
                       use == USE_IN_BRANCH ? ", whose value decides a branch"
                                            : ", whose value becomes an address");
        memory_end_doubts(checker, step.warp);
    }
}

static void describe_data(Data *data, const Insn *move, const Operand *operands, unsigned count)
{
    data->count = (unsigned)min_u64(count, move->memory.elements);
    data->element_bytes = move->memory.element_bytes;
    data->part = move->memory.part;
    data->is_scalar = move->flags & INSN_SCALAR;
    for (unsigned i = 0; i < data->count; i++)
        data->operands[i] = operands[i];
}

void memory_before_move(Tool *tool, const Exec *x, const Insn *in)
{
    Checker *checker = (Checker *)tool;
    if (checker->move_count == COUNT_OF(checker->moves))
        return;
    Move *move = &checker->moves[checker->move_count++];
    move->first_touch = x->footprint->count;
    move->atomic = in->memory.atomic;
    describe_data(&move->loaded, in, in->dst, in->dst_count);
    describe_data(&move->stored, in, in->src + 1, in->src_count - 1U);
}

/* A load of words that showed no move fills its instruction's destinations in order. */
static Move move_of(const Step *step, const Touch *touch)
{
    const Footprint *footprint = step->x->footprint;
    const Insn *in = step->in;
    size_t index = (size_t)(touch - footprint->touches);
    for (unsigned i = step->checker->move_count; i-- > 0;) {
        const Move *move = &step->checker->moves[i];
        if (move->first_touch <= index && (move->first_touch == index || i + 1 < step->checker->move_count ||
                                           step->checker->isa != ISA_EVERGREEN))
            return *move;
    }
    Move move = {0};
    if (touch->kind == INSN_LOAD && in->memory.element_bytes == 4 &&
        4U * in->dst_count == touch->bytes * footprint->count)
        describe_data(&move.loaded, in, in->dst + index * touch->bytes / 4, touch->bytes / 4);
    return move;
}

/* Whether an atomic's new value owes nothing to the old one, as with an exchange. */
static bool overwrites(AtomicFn atomic) { return atomic && atomic(0, 1, 0) == atomic(UINT32_MAX, 1, 0); }

/* Puts some bytes of what a lane has read in doubt, or reports them if they cannot be followed. */
static void receive(const Step *step, const Touch *touch, const Move *move, unsigned lane, Doubted doubted)
{
    if (!move->loaded.count) {
        if (doubted.origin && touch->kind == INSN_LOAD && doubted.bytes == low_bits(touch->bytes))
            suspect_report(step, suspect_behind(step, doubted.origin), "");
        return;
    }
    WarpShadow *warp = step->warp;
    if (doubted.origin && !warp->doubts) {
        warp->doubts = doubts_create(step->x->launch);
        step->checker->doubting_warps++;
        step->checker->tool.watched_flags = step->x->tally->watched_flags = 0;
    }
    if (warp->doubts)
        doubts_load(warp->doubts, &move->loaded, lane, doubted.origin ? doubted.bytes : 0, doubted.origin);
}

/* Global memory. */

/* Whether every lane's access lies in the `size` bytes at `base`. */
static bool is_within(const Touch *touch, unsigned lanes, Address base, uint64_t size)
{
    if (size < touch->bytes)
        return false;
    uint64_t last = size - touch->bytes, first = touch->address[0] - base,
             lowest = touch->address[0] & ~touch->spread;
    if (touch->contiguous)
        return first <= last && first + (count_bits(touch->lanes) - (uint64_t)1) * touch->bytes <= last;
    if (lowest - base <= last && (lowest | touch->spread) - base <= last)
        return true;
    uint64_t outside = 0;
    for (size_t lane = 0; lane < lanes; lane++)
        outside |= (touch->address[lane] - base) | (last - (touch->address[lane] - base));
    return !(outside >> 63);
}

/* AMD's compilers widen loads, and libclc reads its table of pi in vectors that pass its end. So there the
 * excess is a mistake only once it is used. */
static bool may_be_widened(const Step *step, const Touch *touch, const Move *move)
{
    return (step->checker->isa != ISA_PTX || touch->space == SPACE_CONSTANT) && touch->kind == INSN_LOAD &&
           move->loaded.count && (touch->bytes > 4 || move->loaded.is_scalar);
}

/* `inside` of the lane's bytes are in bounds, and the rest are not. */
static Doubted overrun(const Step *step, const Touch *touch, const Move *move, unsigned lane, uint64_t inside)
{
    if (inside > 0 && may_be_widened(step, touch, move))
        return (Doubted){.bytes = low_bits(touch->bytes) & ~low_bits((unsigned)inside),
                         .origin = origin_of(step, FINDING_OUT_OF_BOUNDS, touch, lane)};
    step_report(step, FINDING_OUT_OF_BOUNDS, touch, lane);
    return (Doubted){0};
}

/* Padding is carried along. Anything else that reaches global memory is a result. */
static void store_global(const Step *step, const Touch *touch, Block *block, unsigned lane, Doubted doubted)
{
    const Suspect *suspect = doubted.bytes ? suspect_behind(step, doubted.origin) : NULL;
    if (suspect && (doubted.is_computed || doubted.bytes == low_bits(touch->bytes) ||
                    suspect->kind == FINDING_OUT_OF_BOUNDS || touch->kind == INSN_ATOMIC)) {
        suspect_report(step, suspect, ", whose value reaches global memory");
        doubted.bytes = 0;
    }
    block_set_unwritten_mask(block, touch->address[lane], touch->bytes, doubted.bytes);
}

static Doubted access_global_lane(const Step *step, const Touch *touch, const Move *move, unsigned lane,
                                  Doubted stored)
{
    Address address = touch->address[lane];
    Block *block = blocks_find(&step->checker->blocks, address, step->pc);
    if (block && block->is_freed) {
        step_report(step, FINDING_USE_AFTER_FREE, touch, lane);
        return (Doubted){0};
    }
    const Part *part = block ? step_part_overrun(step, block, address, touch->bytes) : NULL;
    Address base = part ? part->base : block ? block->base : 0;
    uint64_t size = part ? part->size : block ? block->size : 0;
    uint64_t inside = address - base < size ? base + size - address : 0;
    if (!block || inside < touch->bytes)
        return overrun(step, touch, move, lane, inside);

    Doubted read = {.bytes =
                        touch->kind == INSN_STORE ? 0 : block_unwritten_mask(block, address, touch->bytes)};
    /* A compiler may load a whole vector in order to set a part of it. */
    bool is_use = touch->kind == INSN_LOAD ? move->loaded.count <= 1 : !overwrites(move->atomic);
    if (read.bytes == low_bits(touch->bytes) && is_use)
        step_report(step, FINDING_UNINITIALISED, touch, lane);
    else if (read.bytes)
        read.origin = origin_of(step, FINDING_UNINITIALISED, touch, lane);
    if (touch->kind != INSN_LOAD)
        store_global(step, touch, block, lane, stored);
    return read;
}

/* Returns whether that settles the access. */
static bool access_global_warp(const Step *step, const Touch *touch)
{
    Block *block = blocks_find(&step->checker->blocks, touch->address[0], step->pc);
    if (!block || block->is_freed || !is_within(touch, step->x->lanes, block->base, block->size) ||
        (step->checker->parts.count && step_part_overrun(step, block, block->base, block->size)))
        return false;
    if (!block->unwritten)
        return true;
    uint64_t bytes = (uint64_t)touch->bytes * (touch->contiguous ? count_bits(touch->lanes) : 1);
    FOR_EACH_LANE(lane, touch->contiguous || !touch->spread ? 1 : touch->lanes) {
        if (touch->kind == INSN_STORE)
            block_write(block, touch->address[lane], bytes);
        else if (!block_is_written(block, touch->address[lane], bytes))
            return false;
    }
    return true;
}

/* Shared and local memory. */

static uint8_t *states_of(const Step *step, Space space, unsigned lane)
{
    if (space == SPACE_SHARED)
        return step->group->shared.items;
    size_t bytes = step->x->launch->local_bytes;
    if (!step->warp->local)
        step->warp->local = allocate(step->x->lanes, bytes);
    return step->warp->local + lane * bytes;
}

static Doubted read_states(const Step *step, const Touch *touch, unsigned lane, const uint8_t *states)
{
    Doubted read = {0};
    for (unsigned byte = 0; byte < touch->bytes; byte++) {
        if (states[byte] == WRITTEN)
            continue;
        read.bytes |= bit(byte);
        read.origin = states[byte] ?: read.origin;
    }
    if (read.bytes && !read.origin)
        read.origin = origin_of(step, FINDING_UNINITIALISED, touch, lane);
    return read;
}

static Doubted access_own_lane(const Step *step, const Touch *touch, const Move *move, unsigned lane,
                               Doubted stored)
{
    const Launch *launch = step->x->launch;
    GroupState *group = step->group;
    Address address = touch->address[lane];
    bool is_shared = touch->space == SPACE_SHARED;
    if (is_shared && !touch->is_dropped &&
        address >= launch->shared_bytes - launch->kernel->system_shared_bytes)
        return (Doubted){0};
    uint64_t size = is_shared ? group->shared_bytes : local_bytes_of(launch);
    if (address + touch->bytes > size)
        return overrun(step, touch, move, lane, size - min_u64(address, size));

    if (is_shared && misses_variable(shared_variable_at(step, step->pc), address, touch->bytes)) {
        if (touch->kind == INSN_LOAD)
            return (Doubted){.bytes = low_bits(touch->bytes),
                             .origin = origin_of(step, FINDING_OUT_OF_BOUNDS, touch, lane)};
        step_report(step, FINDING_OUT_OF_BOUNDS, touch, lane);
    }

    uint8_t *states = states_of(step, touch->space, lane) + address;
    Doubted read = touch->kind == INSN_STORE ? (Doubted){0} : read_states(step, touch, lane, states);
    if (touch->kind == INSN_LOAD)
        return read;
    if (read.origin && move->atomic && !overwrites(move->atomic))
        stored = read;
    /* Unoptimised code sets a bit-field in a byte whose other bits mean nothing yet. */
    if (!is_shared && touch->bytes == 1 && stored.is_computed)
        stored.bytes = 0;
    for (unsigned byte = 0; byte < touch->bytes; byte++)
        states[byte] = stored.bytes & bit(byte) ? stored.origin : WRITTEN;
    if (is_shared && stored.bytes)
        group->written_below = (uint32_t)min_u64(group->written_below, address);
    return read;
}

/* `stride` is between the lanes' states. Returns whether the bytes are written. */
ALWAYS_INLINE bool access_elements(const Touch *touch, uint8_t *states, size_t stride, unsigned size)
{
    uint64_t missing = 0;
    for (unsigned at = 0; at < touch->bytes; at += size) {
        if (touch->kind == INSN_STORE)
            FOR_EACH_LANE(lane, touch->lanes)
                write_element(states + lane * stride + touch->address[lane] + at, size, UINT64_MAX);
        else
            FOR_EACH_LANE(lane, touch->lanes)
                missing |= ~read_element(states + lane * stride + touch->address[lane] + at, size, false);
    }
    return !(missing & low_bits(8 * size));
}

static bool access_states(const Touch *touch, uint8_t *states, size_t stride)
{
    return touch->bytes % 8 == 0   ? access_elements(touch, states, stride, 8)
           : touch->bytes % 4 == 0 ? access_elements(touch, states, stride, 4)
                                   : access_elements(touch, states, stride, 1);
}

static bool access_shared_warp(const Step *step, const Touch *touch)
{
    GroupState *group = step->group;
    const SharedVariable *variable = shared_variable_at(step, step->pc);
    if (variable && !is_within(touch, step->x->lanes, variable->offset, variable->size))
        return false;
    if (is_within(touch, step->x->lanes, 0, group->written_below))
        return true;
    if (!is_within(touch, step->x->lanes, 0, group->shared_bytes))
        return false;
    uint8_t *states = group->shared.items;
    if (touch->kind == INSN_STORE && touch->contiguous)
        memset(states + touch->address[0], WRITTEN, (size_t)count_bits(touch->lanes) * touch->bytes);
    else if (!access_states(touch, states, 0))
        return false;
    while (read_element(states + group->written_below, 8, false) == UINT64_MAX)
        group->written_below += 8;
    while (states[group->written_below] == WRITTEN)
        group->written_below++;
    return true;
}

static bool access_warp(const Step *step, const Touch *touch)
{
    const Launch *launch = step->x->launch;
    switch (touch->space) {
    case SPACE_SHARED: return access_shared_warp(step, touch);
    case SPACE_LOCAL:
        return is_within(touch, step->x->lanes, 0, local_bytes_of(launch)) &&
               access_states(touch, states_of(step, SPACE_LOCAL, 0), launch->local_bytes);
    default: return access_global_warp(step, touch);
    }
}

/* Steps. */

/* NVIDIA's GPUs fault instead, and GCN's compiler counts on its GPUs not to mind. */
static void check_alignment(const Step *step, const Touch *touch)
{
    Address odd_bits = (touch->bytes < 4 ? touch->bytes : 4) - 1;
    if (step->checker->isa != ISA_EVERGREEN || !((touch->address[0] | touch->spread) & odd_bits))
        return;
    FOR_EACH_LANE(lane, touch->lanes)
        if (touch->address[lane] & odd_bits)
            step_report(step, FINDING_MISALIGNED, touch, lane);
}

static void access_by_lane(const Step *step, const Touch *touch)
{
    Move move = move_of(step, touch);
    FOR_EACH_LANE(lane, touch->lanes) {
        Doubted stored =
            step->warp->doubts ? doubts_stored(step->warp->doubts, &move.stored, lane) : (Doubted){0};
        Doubted read = space_has_window(touch->space) ? access_own_lane(step, touch, &move, lane, stored)
                                                      : access_global_lane(step, touch, &move, lane, stored);
        Origin chooser = step->was_tried ? trials_doubt_load(step->checker->trials, lane) : 0;
        if (chooser && move.loaded.count)
            read = (Doubted){.bytes = low_bits(touch->bytes), .origin = chooser};
        if (touch->kind != INSN_STORE)
            receive(step, touch, &move, lane, read);
    }
}

static void check_touch(const Step *step, const Touch *touch)
{
    check_alignment(step, touch);
    if (touch->space != SPACE_PARAMETER && UNLIKELY(step->warp->doubts || !access_warp(step, touch)))
        access_by_lane(step, touch);
}

/* A filter reads texels that may have no weight, so it is reported only if none is written. */
static void check_texels(const Step *step, LaneMask lanes)
{
    const Texels *texels = &step->x->texels;
    bool has_one_each = texels->count == count_bits(lanes);
    for (unsigned i = 0; i < texels->count; i++, lanes &= lanes - has_one_each) {
        Address address = address_space_behind_model(step->x->launch->memory, texels->address[i]);
        const Block *block = blocks_find(&step->checker->blocks, address, step->pc);
        bool is_unwritten =
            block && block_unwritten_mask(block, address, 1) &&
            texels->texel_bytes <= block->base + block->size - address &&
            block_unwritten_mask(block, address, texels->texel_bytes) == low_bits(texels->texel_bytes);
        if (!is_unwritten && !has_one_each)
            return;
        if (is_unwritten && (has_one_each || i + 1 == texels->count)) {
            Culprit culprit = culprit_of(step->x, step->pc, lowest_bit(lanes), "read");
            suspect_report(
                step,
                &(Suspect){FINDING_UNINITIALISED, culprit, SPACE_GLOBAL, address, texels->texel_bytes, 0},
                " by a texture");
            return;
        }
    }
}

/* Doubts do not pass from one work-group to another: what is sent counts as written, and what comes as sure.
 */
void memory_member_accessed(Tool *tool, const Exec *x, const Insn *in, Group *member, const Touch *touch)
{
    GroupState *group = member->shadows[SHADOW_MEMORY];
    FOR_EACH_LANE(lane, touch->kind == INSN_LOAD ? 0 : touch->lanes)
        if (touch->address[lane] + touch->bytes <= group->shared_bytes)
            memset(group->shared.items + touch->address[lane], WRITTEN, touch->bytes);
}

static void trust_results(const Step *step, LaneMask lanes)
{
    Data loaded = {0};
    describe_data(&loaded, step->in, step->in->dst, step->in->dst_count);
    FOR_EACH_LANE(lane, lanes)
        doubts_load(step->warp->doubts, &loaded, lane, 0, 0);
}

void memory_after_step(Tool *tool, Exec *x, const Insn *in, LaneMask lanes)
{
    Step step = step_of(tool, x, in);
    if (step.warp->doubts)
        doubts_commit(step.warp->doubts, step.checker->trials);
    if (step.warp->doubts && in->flags & INSN_ACCESS && x->access.remote)
        trust_results(&step, lanes);
    FOR_EACH_TOUCH(touch, x)
    check_touch(&step, touch);
    if (in->flags & INSN_TEXTURE && lanes && x->warp->state != WARP_FAULTED)
        check_texels(&step, lanes);
    if (step.warp->doubts && (doubts_are_over(step.warp->doubts) || x->warp->state == WARP_EXITED))
        memory_end_doubts(step.checker, step.warp);
}
