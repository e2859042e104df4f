#include "isa/ptx/run/divergence.h"

#include "exec/mbarrier.h"
#include "exec/transfer.h"
#include "isa/ptx/run/collective.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    LaneMask lanes;
    uint32_t pc, join;
} Path;

/* A lane belongs to the topmost entry that has it; the entries below are where it will wait for others. */
typedef struct {
    LaneMask meeting, at_barrier; /* blocked lanes, whose pc is just past what they wait at */
    uint64_t polled,
        polled_before; /* hashes of what this trip round a loop and the last one asked of memory */
    uint32_t spin_score;
    LaneMask refused; /* lanes that will loop until an mbarrier changes */
    uint32_t barrier, barrier_threads, votes_for;
    bool barrier_waits;
    uint32_t count;
    Path paths[];
} Divergence;

/* Entries for joins are optional and capped; each of the others has a lane of its own. */
static unsigned most_joins(unsigned lanes) { return 2 * lanes; }

static unsigned most_paths(unsigned lanes) { return most_joins(lanes) + lanes; }

uint32_t divergence_bytes(unsigned lanes) { return sizeof(Divergence) + most_paths(lanes) * sizeof(Path); }

static Divergence *state_of(const Exec *x) { return (Divergence *)x->warp->divergence; }

void divergence_start(Exec *x) { *state_of(x) = (Divergence){0}; }

/* Only an injected fault leads here. */
static void fault_corrupt(Exec *x, FaultKind kind, LaneMask lanes, const char *message)
{
    x->warp->pc = (uint32_t)max_u64(x->warp->pc, 1); /* the report names the instruction before it */
    warp_fault(x, kind, lowest_bit(lanes ?: 1), "%s", message);
}

static void push(Exec *x, LaneMask lanes, uint32_t pc, uint32_t join)
{
    Divergence *state = state_of(x);
    if (UNLIKELY(state->count == most_paths(x->lanes)))
        fault_corrupt(x, FAULT_STACK_OVERFLOW, lanes, "stack overflow: the warp has too many paths");
    else
        state->paths[state->count++] = (Path){lanes, pc, join};
}

static void suspend(Exec *x) { push(x, x->warp->active, x->warp->pc, x->warp->reconverge_pc); }

static void drop_empty_paths(Divergence *state)
{
    uint32_t kept = 0;
    for (uint32_t index = 0; index < state->count; index++)
        if (state->paths[index].lanes)
            state->paths[kept++] = state->paths[index];
    state->count = kept;
}

void divergence_split(Exec *x, LaneMask lanes, uint32_t target, uint32_t join)
{
    Warp *warp = x->warp;
    Divergence *state = state_of(x);
    if (join != NO_PC && join != warp->reconverge_pc && state->count < most_joins(x->lanes)) {
        push(x, warp->active, join, warp->reconverge_pc);
        warp->reconverge_pc = join;
    }
    if (target != warp->reconverge_pc)
        push(x, lanes, target, warp->reconverge_pc);
    warp->active &= ~lanes;
}

/* Makes current the topmost entry that can run whole, or else the topmost lanes that can run. To be `fair`,
 * takes those that have waited longest instead. */
static bool pick(Exec *x, bool fair)
{
    Divergence *state = state_of(x);
    LaneMask unavailable = state->meeting | state->at_barrier, lanes = 0;
    Path *choice = NULL;
    for (Path *path = state->paths + state->count; path-- > state->paths; unavailable |= path->lanes) {
        LaneMask free_lanes = path->lanes & ~unavailable;
        bool whole = free_lanes == path->lanes;
        if (free_lanes && (fair || whole || !choice)) {
            choice = path;
            lanes = free_lanes;
        }
        if (whole && !fair)
            break;
    }
    if (!choice)
        return false;
    if (UNLIKELY(choice->pc >= x->launch->kernel->code_count)) {
        fault_corrupt(x, FAULT_INVALID_PC, lanes, "invalid branch: a path resumes outside the kernel");
        return false;
    }
    x->warp->active = lanes;
    x->warp->pc = choice->pc;
    x->warp->reconverge_pc = choice->join;
    choice->lanes &= ~lanes;
    if (!choice->lanes && choice == &state->paths[state->count - 1])
        state->count--;
    else
        drop_empty_paths(state);
    return true;
}

static void find_pcs(const Divergence *state, LaneMask lanes, uint32_t pcs[MAX_LANES])
{
    for (const Path *path = state->paths; path < state->paths + state->count; path++)
        FOR_EACH_LANE(lane, path->lanes & lanes)
            pcs[lane] = path->pc;
}

static LaneMask lanes_with(const uint32_t values[MAX_LANES], LaneMask lanes, uint32_t value)
{
    LaneMask found = 0;
    FOR_EACH_LANE(lane, lanes)
        found |= (LaneMask)(values[lane] == value) << lane;
    return found;
}

/* Makes one path of lanes that are all at `pc`. It keeps only the joins that they have in common. */
static void merge(Exec *x, LaneMask lanes, uint32_t pc)
{
    Divergence *state = state_of(x);
    LaneMask seen = 0;
    uint32_t join = NO_PC;
    for (Path *path = state->paths + state->count; path-- > state->paths;) {
        LaneMask held = path->lanes & lanes;
        if (held != lanes || seen != lanes)
            path->lanes &= ~lanes;
        else if (join == NO_PC)
            join = path->pc;
        seen |= held;
    }
    drop_empty_paths(state);
    push(x, lanes, pc, join);
}

static void regroup(Exec *x, LaneMask lanes)
{
    uint32_t pcs[MAX_LANES];
    find_pcs(state_of(x), lanes, pcs);
    while (lanes) {
        uint32_t pc = pcs[lowest_bit(lanes)];
        LaneMask together = lanes_with(pcs, lanes, pc);
        merge(x, together, pc);
        lanes &= ~together;
    }
}

/* Lanes meet when all that their mask names wait with that same mask, though perhaps at different
 * instructions. */
static void complete_meetings(Exec *x)
{
    Divergence *state = state_of(x);
    const Insn *code = x->launch->kernel->code;
    uint32_t pcs[MAX_LANES], members[MAX_LANES];
    uint64_t offers[MAX_LANES] = {0};
    find_pcs(state, state->meeting, pcs);
    FOR_EACH_LANE(lane, state->meeting) {
        members[lane] = collective_members(x, &code[pcs[lane] - 1])[lane];
        offers[lane] = collective_offer(x, &code[pcs[lane] - 1], lane);
    }

    LaneMask met = 0;
    for (LaneMask left = state->meeting, present; left; left &= ~present) {
        uint32_t named = members[lowest_bit(left)];
        present = lanes_with(members, left, named);
        if (collective_lanes(named) & x->warp->alive & ~present)
            continue;
        met |= present;
        for (LaneMask pending = present; pending; pending &= ~x->mask) {
            uint32_t pc = pcs[lowest_bit(pending)];
            x->mask = lanes_with(pcs, pending, pc);
            collective_complete(x, &code[pc - 1], offers, present);
        }
    }
    state->meeting &= ~met;
    regroup(x, met);
}

static void complete_barrier(Exec *x)
{
    Divergence *state = state_of(x);
    regroup(x, state->at_barrier);
    barrier_arrive(x, state->barrier, state->barrier_threads, state->barrier_waits, state->votes_for,
                   count_bits(state->at_barrier));
    state->at_barrier = 0;
    state->votes_for = 0;
}

static void resume(Exec *x, bool fair)
{
    Warp *warp = x->warp;
    Divergence *state = state_of(x);
    if (!state->meeting && state->count == 1)
        state->spin_score = 0; /* the warp is whole again */
    if (state->meeting)
        complete_meetings(x);
    if (state->at_barrier == warp->alive && warp->state != WARP_FAULTED)
        complete_barrier(x);
    do {
        if (!pick(x, fair)) {
            warp->state = warp->state == WARP_FAULTED ? WARP_FAULTED : WARP_STUCK;
            return;
        }
    } while (warp->pc == warp->reconverge_pc);
}

void divergence_resume(Exec *x) { resume(x, false); }

void divergence_exit(Exec *x)
{
    Warp *warp = x->warp;
    Divergence *state = state_of(x);
    warp->alive &= ~x->mask;
    warp->active &= ~x->mask;
    if (!warp->alive) {
        warp_exit(x);
        return;
    }
    for (uint32_t index = 0; index < state->count; index++)
        state->paths[index].lanes &= warp->alive;
    drop_empty_paths(state);
    if (!warp->active)
        resume(x, false);
}

enum { YIELD_SCORE = 1024, REPEAT_SCORE = 256 };

void divergence_note_sleep(Exec *x)
{
    Divergence *state = state_of(x);
    state->polled |= 1;
    state->spin_score = YIELD_SCORE;
}

void divergence_note_poll(Exec *x, const Insn *in)
{
    Divergence *state = state_of(x);
    if (in->flags & INSN_ATOMIC && !in->dst_count)
        return;
    const uint8_t *amounts = operand_lanes(x, in->src[in->memory.counts]);
    size_t amount_bytes = register_bytes(in->memory.element_bytes);
    if (in->memory.counts && read_element(amounts + lowest_bit(x->mask) * amount_bytes, amount_bytes, false))
        state->polled += state->polled_before; /* so this trip is unlike the last */
    size_t address_bytes = in->memory.wide_address ? 8 : 4;
    for (unsigned source = 0; source < in->src_count; source++) {
        size_t width = source ? amount_bytes : address_bytes;
        const uint8_t *row = operand_lanes(x, in->src[source]);
        FOR_EACH_LANE(lane, x->mask)
            state->polled = (state->polled + read_element(row + lane * width, width, false) + lane + 1) *
                            0x9e3779b97f4a7c15;
    }
}

/* Yielding breaks up convergence, so it takes a loop that asks the very same question again and again. Any
 * other that polls may still be waiting, and yields after a great many trips. */
void divergence_spin(Exec *x)
{
    Warp *warp = x->warp;
    Divergence *state = state_of(x);
    x->spinning = true;
    if (!state->polled)
        return;
    state->spin_score += state->polled == state->polled_before ? REPEAT_SCORE : 1;
    state->polled_before = state->polled;
    state->polled = 0;
    if (warp->active == warp->alive || !ptx_kernel(x)->independent_lanes)
        state->spin_score = 0;
    if (state->spin_score < YIELD_SCORE)
        return;
    state->spin_score = 0;
    suspend(x);
    resume(x, true);
}

void divergence_note_refusal(Exec *x, LaneMask lanes)
{
    Divergence *state = state_of(x);
    state->refused = mbarrier_take_news(x) ? 0 : state->refused | lanes;
}

bool divergence_only_waits(const Exec *x)
{
    const Divergence *state = state_of(x);
    LaneMask may_run = ptx_kernel(x)->independent_lanes ? x->warp->alive : x->warp->active;
    return x->warp->state == WARP_RUNNING &&
           !(may_run & ~(state->refused | state->meeting | state->at_barrier));
}

LaneMask divergence_awaitable(const Exec *x)
{
    if (ptx_kernel(x)->independent_lanes)
        return x->warp->alive;
    const Divergence *state = state_of(x);
    LaneMask lanes = 0;
    for (const Path *path = state->paths; path < state->paths + state->count; path++)
        lanes |= path->lanes & x->warp->active ? 0 : path->lanes;
    return lanes;
}

void divergence_barrier(Exec *x, uint32_t id, uint32_t threads, bool wait, LaneMask votes_for)
{
    Divergence *state = state_of(x);
    x->warp->barrier_pc = x->warp->pc - 1;
    if (x->mask == x->warp->alive || !divergence_awaitable(x)) {
        barrier_arrive(x, id, threads, wait, count_bits(votes_for), count_bits(x->mask));
        return;
    }
    if (state->at_barrier && state->barrier != id) {
        x->warp->state = WARP_STUCK;
        return;
    }
    state->at_barrier |= x->mask;
    state->barrier = id;
    state->barrier_threads = threads;
    state->barrier_waits = wait;
    state->votes_for += count_bits(votes_for);
    suspend(x);
    resume(x, false);
}

void divergence_meet(Exec *x)
{
    x->warp->barrier_pc = x->warp->pc - 1;
    state_of(x)->meeting |= x->mask;
    suspend(x);
    resume(x, false);
}

uint32_t divergence_pc_of(const Exec *x, unsigned lane)
{
    const Divergence *state = state_of(x);
    if (!(x->warp->alive & bit(lane)))
        return NO_PC;
    if (x->warp->active & bit(lane))
        return x->warp->pc;
    for (uint32_t index = state->count; index-- > 0;)
        if (state->paths[index].lanes & bit(lane))
            return state->paths[index].pc;
    return NO_PC;
}

enum { PHYSICAL_PATHS = 32 };

static uint32_t path_bits(unsigned lanes) { return lanes + 2 * WORD_BITS; }

uint32_t divergence_bits(unsigned lanes) { return lanes + WORD_BITS + PHYSICAL_PATHS * path_bits(lanes); }

static bool mask_cell(const Exec *x, const LaneMask *mask, uint32_t lane, Cell *cell)
{
    *cell = cell_in_field(x, mask, lane, (int)lane);
    return x->warp->alive & bit(lane);
}

bool divergence_cell(const Exec *x, uint32_t index, Cell *cell)
{
    const Divergence *state = state_of(x);
    bool exists = true;
    if (index < x->lanes + WORD_BITS) {
        if (index < x->lanes)
            exists = mask_cell(x, &x->warp->active, index, cell);
        else
            *cell = cell_in_field(x, &x->warp->reconverge_pc, index - x->lanes, ALL_THREADS);
        cell_name(cell, index < x->lanes ? "active mask" : "join", -1, "");
        return exists;
    }
    index -= x->lanes + WORD_BITS;
    uint32_t number = index / path_bits(x->lanes), place = index % path_bits(x->lanes);
    if (number >= state->count)
        return false;
    const Path *path = &state->paths[number];
    bool is_pc = place < x->lanes + WORD_BITS;
    if (place < x->lanes)
        exists = mask_cell(x, &path->lanes, place, cell);
    else
        *cell =
            cell_in_field(x, is_pc ? &path->pc : &path->join, (place - x->lanes) % WORD_BITS, ALL_THREADS);
    cell_name(cell, "stack entry ", (int)number, place < x->lanes ? "" : is_pc ? "'s pc" : "'s join");
    return exists;
}

/* Its meeting is completed in some other lane's step. */
bool divergence_is_meeting(const Exec *x, int lane) { return state_of(x)->meeting >> lane & 1; }

static bool follows_collective(const Kernel *kernel, uint32_t pc)
{
    for (unsigned width = 0; width < VECTOR_WIDTH_COUNT && pc - 1 < kernel->code_count; width++)
        if (kernel->code[pc - 1].exec == collective_loop()->by_width[width])
            return true;
    return false;
}

/* A lane that is in no mask has ended. One that is active, or has left the place where it was blocked, is
 * blocked no more. */
void divergence_mend(Exec *x, LaneMask was_active)
{
    Warp *warp = x->warp;
    Divergence *state = state_of(x);
    drop_empty_paths(state);
    LaneMask waiting = 0;
    for (uint32_t index = 0; index < state->count; index++)
        waiting |= state->paths[index].lanes;
    warp->alive &= warp->active | waiting;
    state->at_barrier &= waiting & ~warp->active;
    state->meeting &= waiting & ~warp->active;
    FOR_EACH_LANE(lane, state->meeting)
        if (!follows_collective(x->launch->kernel, divergence_pc_of(x, (unsigned)lane)))
            state->meeting &= ~bit(lane);
    if (!warp->active)
        warp->reconverge_pc = NO_PC; /* so that it is still without lanes after the step */
}

void divergence_mend_after_step(Exec *x)
{
    if (x->warp->state != WARP_RUNNING || x->warp->active)
        return;
    x->mask = 0;
    divergence_exit(x);
}

static void print_path(const Exec *x, FILE *out, const char *role, Path path)
{
    const Divergence *state = state_of(x);
    fprintf(out, "%s 0x%0*" PRIx64 " at pc %u", role, (int)x->lanes / 4, path.lanes, path.pc);
    if (path.join != NO_PC)
        fprintf(out, ", joins at pc %u", path.join);
    if (path.lanes & state->at_barrier)
        fprintf(out, ", 0x%" PRIx64 " at a barrier", path.lanes & state->at_barrier);
    if (path.lanes & state->meeting)
        fprintf(out, ", 0x%" PRIx64 " at a warp-wide instruction", path.lanes & state->meeting);
    fputc('\n', out);
}

void divergence_print(const Exec *x, FILE *out)
{
    const Divergence *state = state_of(x);
    print_path(x, out, "active ", (Path){x->warp->active, x->warp->pc, x->warp->reconverge_pc});
    for (uint32_t index = state->count; index-- > 0;)
        print_path(x, out, "waiting", state->paths[index]);
}
