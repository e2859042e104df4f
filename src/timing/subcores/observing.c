/* Charges a warp's wait to the instruction that it waited to issue, and times those that have no ticket. */
#include "timing/core/observing.h"

#include "timing/subcores/state.h"

static Cycle written_back(const Core *core, const Insn *in, Cycle leaves_pipeline)
{
    const Config *config = core->config;
    if (in->unit != UNIT_MEMORY || !(in->flags & (INSN_ACCESS | INSN_SHUFFLE)))
        return leaves_pipeline;
    Cycle unit_free = sm_of(core)->unit_free[config->shared_separate ? QUEUE_SHARED : QUEUE_GLOBAL];
    Cycle latency = in->flags & INSN_SHUFFLE ? config->lsu_shuffle_latency : config->shared_latency;
    return max_u64(leaves_pipeline, unit_free + latency - 1);
}

void observe_issue(Core *core, WarpSlot *slot, LaneMask lanes, Cycle done)
{
    const Insn *in = slot->next->insn;
    Cycle since = min_u64(max_u64(slot->issued_until, slot->base.started), core->now);
    Cycle ready = min_u64(max_u64(slot->ready_at, since), core->now);
    observe_stall(core, &slot->base, in, COUNTER_stall_dependency + slot->wait, ready - since);
    observe_stall(core, &slot->base, in,
                  in->unit == UNIT_MEMORY ? COUNTER_stall_lsu_queue : COUNTER_stall_pipeline,
                  core->now - ready);
    slot->issued_until = core->now + core->config->core_issue_period;
    observe_timing(core, &slot->base, in, core->now, lanes ? written_back(core, in, done) : done);
}
