/* A shuffle from a lane that takes no part gives an undefined value. Correct reductions do that all the time
 * and discard it, so it is followed through the registers, and is a finding only if it gets to memory. */
#include "tools/check/convergence/checker.h"

#include <string.h>

static size_t row_of(const Exec *x, Operand operand)
{
    return operand.offset / (x->lanes * sizeof(uint32_t));
}

/* NULL for what is not a vector register. */
static UndefinedRow *state_of(const Exec *x, Operand operand)
{
    UndefinedRow *rows = warp_shadow(x)->undefined;
    bool is_followed = rows && operand.pool == POOL_REGISTERS && operand.row;
    return is_followed ? &rows[row_of(x, operand)] : NULL;
}

static void copy_lane(UndefinedRow *to, unsigned lane, const UndefinedRow *from, unsigned from_lane)
{
    to->lanes |= bit(lane);
    to->shuffle_pc = from->shuffle_pc;
    to->source[lane] = from->source[from_lane];
    to->reader[lane] = from->reader[from_lane];
}

static void write_lanes(UndefinedRow *to, LaneMask lanes, const UndefinedRow *from)
{
    if (!to)
        return;
    to->lanes &= ~lanes;
    FOR_EACH_LANE(lane, lanes & from->lanes)
        copy_lane(to, lane, from, lane);
}

static void write_results(const Exec *x, const Insn *in, LaneMask lanes, const UndefinedRow *from)
{
    for (unsigned index = 0; index < in->dst_count; index++)
        write_lanes(state_of(x, in->dst[index]), lanes, from);
}

void undefined_note_shuffle(const Exec *x, const Insn *in, LaneMask lanes, Operand offer,
                            const uint32_t *sources, LaneMask present)
{
    const Launch *launch = x->launch;
    const UndefinedRow *offered = state_of(x, offer);
    const uint32_t *members =
        in->flags & INSN_CONVERGENT ? operand_lanes(x, in->src[in->src_count - 1]) : NULL;
    UndefinedRow result = {0};
    FOR_EACH_LANE(lane, lanes) {
        unsigned source = sources[lane];
        if (!(present & (members ? members[lane] | bit(lane) : present) & bit(source))) {
            result.lanes |= bit(lane);
            result.shuffle_pc = (uint32_t)(in - launch->kernel->code);
            result.source[lane] = (uint8_t)source;
            result.reader[lane] = (uint8_t)lane;
        } else if (offered && offered->lanes & lanes & bit(source)) {
            copy_lane(&result, lane, offered, source);
        }
    }
    WarpShadow *shadow = warp_shadow(x);
    if (result.lanes && !shadow->undefined)
        shadow->undefined = allocate(launch->kernel->rows, sizeof result);
    write_results(x, in, lanes, &(UndefinedRow){0});
    write_lanes(state_of(x, in->dst[0]), lanes, &result);
}

static bool is_named(const Exec *x, const char *start)
{
    return strncmp(x->launch->kernel->origins[x->warp->pc].mnemonic, start, strlen(start)) == 0;
}

/* HIP's shuffles are GCN's ds_bpermute. */
void undefined_note_permute(const Exec *x, const Insn *in)
{
    LaneMask lanes = x->warp->active;
    if (lanes == UINT64_MAX && !warp_shadow(x)->undefined)
        return;
    if (!is_named(x, "ds_bpermute")) {
        write_results(x, in, lanes, &(UndefinedRow){0});
        return;
    }
    const uint32_t *addresses = operand_lanes(x, in->src[0]);
    uint32_t sources[MAX_LANES];
    for (unsigned lane = 0; lane < MAX_LANES; lane++)
        sources[lane] = (addresses[lane] + in->variant) / 4 % MAX_LANES;
    undefined_note_shuffle(x, in, lanes, in->src[1], sources, lanes);
}

static void report(const Exec *x, const Insn *in, const UndefinedRow *row, unsigned lane)
{
    Findings *findings = convergence_of(x->group)->findings;
    if (findings_have(findings, FINDING_WARP_MASK, x->launch->kernel, row->shuffle_pc, x->warp->pc))
        return;
    Finding finding = {.kind = FINDING_WARP_MASK,
                       .culprit = culprit_of(x, row->shuffle_pc, row->reader[lane], "shuffle"),
                       .other =
                           culprit_of(x, x->warp->pc, lane, in->flags & INSN_STORE ? "write" : "atomic")};
    findings_add(findings, &finding,
                 "wrong warp mask: lane %u reads lane %u, which takes no part, and the value gets to memory",
                 row->reader[lane], row->source[lane]);
}

/* Whether an undefined source surely makes the result so. A selection is how such values are discarded. */
static bool passes_on(const Exec *x, const Insn *in)
{
    return !(in->flags & (INSN_ACCESS | INSN_CONVERGENT | INSN_TEXTURE)) && !is_named(x, "selp") &&
           !is_named(x, "slct") && !is_named(x, "v_cndmask");
}

/* GCN's compiler reaches a thread's own memory through a buffer. */
static bool is_spill(const Exec *x, const Insn *in)
{
    return in->memory.space == SPACE_LOCAL || is_named(x, "buffer_") || is_named(x, "scratch_");
}

void undefined_follow(const Exec *x, const Insn *in, LaneMask lanes)
{
    bool writes = in->flags & (INSN_STORE | INSN_ATOMIC);
    if (writes && is_spill(x, in))
        return;
    UndefinedRow result;
    result.lanes = 0;
    for (unsigned index = 0; index < in->src_count; index++) {
        const UndefinedRow *row = state_of(x, in->src[index]);
        if (!row || !(row->lanes & lanes))
            continue;
        if (writes)
            report(x, in, row, lowest_bit(row->lanes & lanes));
        else if (passes_on(x, in))
            write_lanes(&result, lanes & row->lanes, row);
    }
    write_results(x, in, lanes, &result);
}
