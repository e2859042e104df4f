#include "isa/ptx/run/collective.h"

#include "exec/arith/lane_loops.h"
#include "isa/ptx/run/divergence.h"

enum { LANES = COLLECTIVE_LANES };

ALWAYS_INLINE void write_lanes(Exec *x, Operand operand, const uint32_t values[LANES])
{
    uint32_t *row = operand_lanes(x, operand);
    for (size_t chunk = 0; chunk < LANES; chunk += CHUNK_LANES)
        store_chunk_uint32_t(row + chunk, values + chunk, (uint16_t)(x->mask >> chunk));
}

ALWAYS_INLINE void find_sources(const Exec *x, const Insn *in, Collective mode, uint32_t *restrict sources,
                                uint32_t *restrict in_range)
{
    const uint32_t *b = operand_lanes(x, in->src[1]), *c = operand_lanes(x, in->src[2]);
    for (int32_t lane = 0; lane < LANES; lane++) {
        int32_t step = (int32_t)(b[lane] & 31), clamp = (int32_t)(c[lane] & 31),
                segment = (int32_t)(c[lane] >> 8 & 31);
        int32_t first = lane & segment, bound = first | (clamp & ~segment);
        int32_t source = mode == SHUFFLE_UP          ? lane - step
                         : mode == SHUFFLE_DOWN      ? lane + step
                         : mode == SHUFFLE_BUTTERFLY ? lane ^ step
                                                     : first | (step & ~segment);
        in_range[lane] = mode == SHUFFLE_UP ? source >= bound : source <= bound;
        sources[lane] = (uint32_t)(in_range[lane] ? source : lane);
    }
}

void collective_sources(const Exec *x, const Insn *in, uint32_t sources[LANES])
{
    uint32_t in_range[LANES];
    find_sources(x, in, in->variant & COLLECTIVE_KIND, sources, in_range);
}

ALWAYS_INLINE void shuffle(Exec *x, const Insn *in, Collective mode, const uint32_t offers[LANES])
{
    uint32_t sources[LANES], in_range[LANES], results[LANES];
    find_sources(x, in, mode, sources, in_range);
    for (size_t lane = 0; lane < LANES; lane++)
        results[lane] = offers[sources[lane]];
    write_lanes(x, in->dst[0], results);
    if (in->dst_count > 1)
        write_lanes(x, in->dst[1], in_range);
}

ALWAYS_INLINE void vote(Exec *x, const Insn *in, Collective mode, const uint32_t offers[LANES],
                        uint32_t present)
{
    const uint32_t *members = collective_members(x, in);
    uint32_t ayes = 0, results[LANES];
    for (unsigned lane = 0; lane < LANES; lane++)
        ayes |= (offers[lane] & 1) << lane;
    for (size_t lane = 0; lane < LANES; lane++) {
        uint32_t voters = members[lane] & present, ballot = ayes & voters;
        results[lane] = mode == VOTE_ALL       ? ballot == voters
                        : mode == VOTE_ANY     ? ballot != 0
                        : mode == VOTE_UNIFORM ? ballot == voters || !ballot
                                               : ballot;
    }
    write_lanes(x, in->dst[0], results);
}

static void elect(Exec *x, const Insn *in, uint32_t present)
{
    const uint32_t *members = collective_members(x, in);
    uint32_t leaders[LANES] = {0}, leads[LANES] = {0};
    FOR_EACH_LANE(lane, x->mask) {
        leaders[lane] = lowest_bit((members[lane] & present) ?: 1U << lane);
        leads[lane] = leaders[lane] == lane;
    }
    write_lanes(x, in->dst[0], leaders);
    write_lanes(x, in->dst[1], leads);
}

static void match(Exec *x, const Insn *in, const uint64_t *offers, uint32_t present)
{
    const uint32_t *members = collective_members(x, in);
    uint32_t results[LANES] = {0}, all_same[LANES] = {0};
    FOR_EACH_LANE(lane, x->mask) {
        uint32_t peers = members[lane] & present, same = 0;
        FOR_EACH_LANE(peer, peers)
            same |= (uint32_t)(offers[peer] == offers[lane]) << peer;
        all_same[lane] = same == peers;
        results[lane] = all_same[lane] || (in->variant & COLLECTIVE_KIND) == MATCH_ANY ? same : 0;
    }
    write_lanes(x, in->dst[0], results);
    if (in->dst_count > 1)
        write_lanes(x, in->dst[1], all_same);
}

static uint32_t combine(uint32_t variant, uint32_t a, uint32_t b)
{
    bool less = variant & COLLECTIVE_SIGNED ? (int32_t)a < (int32_t)b : a < b;
    switch (variant & COLLECTIVE_KIND) {
    case REDUX_ADD: return a + b;
    case REDUX_AND: return a & b;
    case REDUX_OR: return a | b;
    case REDUX_XOR: return a ^ b;
    case REDUX_MIN: return less ? a : b;
    default: return less ? b : a;
    }
}

static void reduce(Exec *x, const Insn *in, const uint64_t *offers, uint32_t present)
{
    const uint32_t *members = collective_members(x, in);
    uint32_t results[LANES] = {0}, reduced = 0, total = 0;
    FOR_EACH_LANE(lane, x->mask) {
        uint32_t peers = (members[lane] & present) | 1U << lane;
        if (peers != reduced) {
            total = (uint32_t)offers[lowest_bit(reduced = peers)];
            FOR_EACH_LANE(peer, peers & (peers - 1))
                total = combine(in->variant, total, (uint32_t)offers[peer]);
        }
        results[lane] = total;
    }
    write_lanes(x, in->dst[0], results);
}

ALWAYS_INLINE void exchange(Exec *x, const Insn *in, const uint32_t offers[LANES], LaneMask present)
{
    Collective kind = in->variant & COLLECTIVE_KIND;
    switch (kind) {
    case COLLECTIVE_SYNC: break;
    case SHUFFLE_UP: shuffle(x, in, SHUFFLE_UP, offers); break;
    case SHUFFLE_DOWN: shuffle(x, in, SHUFFLE_DOWN, offers); break;
    case SHUFFLE_BUTTERFLY: shuffle(x, in, SHUFFLE_BUTTERFLY, offers); break;
    case SHUFFLE_INDEX: shuffle(x, in, SHUFFLE_INDEX, offers); break;
    case ELECT: elect(x, in, (uint32_t)present); break;
    default: vote(x, in, kind, offers, (uint32_t)present); break;
    }
}

uint64_t collective_offer(const Exec *x, const Insn *in, unsigned lane)
{
    const void *row = operand_lanes(x, in->src[0]);
    return in->variant & COLLECTIVE_WIDE ? ((const uint64_t *)row)[lane] : ((const uint32_t *)row)[lane];
}

void collective_complete(Exec *x, const Insn *in, const uint64_t offers[MAX_LANES], LaneMask present)
{
    TELL_TOOLS(x->launch->tools, lanes_met, x, in, present);
    if ((in->variant & COLLECTIVE_KIND) >= MATCH_ANY) {
        ((in->variant & COLLECTIVE_KIND) >= REDUX_ADD ? reduce : match)(x, in, offers, (uint32_t)present);
        return;
    }
    uint32_t words[LANES];
    for (size_t lane = 0; lane < LANES; lane++)
        words[lane] = (uint32_t)offers[lane];
    exchange(x, in, words, present);
}

static bool must_wait(const Exec *x, const Insn *in)
{
    if (in->variant & COLLECTIVE_NO_WAIT)
        return false;
    const uint32_t *members = collective_members(x, in);
    LaneMask named = 0;
    FOR_EACH_LANE(lane, x->mask)
        named |= collective_lanes(members[lane]);
    return named & divergence_awaitable(x) & ~x->mask;
}

ALWAYS_INLINE void collective(Exec *x, const Insn *in)
{
    if (x->mask != x->warp->alive && must_wait(x, in)) {
        divergence_meet(x);
    } else if ((in->variant & COLLECTIVE_KIND) < MATCH_ANY) {
        TELL_TOOLS(x->launch->tools, lanes_met, x, in, x->mask);
        exchange(x, in, operand_lanes(x, in->src[0]), x->mask);
    } else {
        uint64_t offers[MAX_LANES];
        for (unsigned lane = 0; lane < LANES; lane++)
            offers[lane] = collective_offer(x, in, lane);
        collective_complete(x, in, offers, x->mask);
    }
}

VECTOR_LOOP(loop, collective(x, in));

const LaneLoop *collective_loop(void) { return &loop; }

bool insn_is_collective(const Insn *in)
{
    for (size_t width = 0; width < COUNT_OF(loop.by_width); width++)
        if (in->exec == loop.by_width[width])
            return true;
    return false;
}
