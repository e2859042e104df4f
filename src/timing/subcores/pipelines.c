#include "timing/subcores/pipelines.h"

/* Returns the cycle in which the last operand is read. */
static Cycle read_registers(const Core *core, Subcore *sub, const WarpSlot *slot)
{
    const Multiprocessor *sm = sm_of(core);
    const Insn *in = slot->next->insn;
    uint64_t now = core->now << BANK_FRACTION_BITS, last = now;
    for (const Operand *source = in->src; source < in->src + in->src_count; source++) {
        for (unsigned word = 0; word < source->bank_reads; word++) {
            uint64_t *free_at = &sub->bank_free[(source->row + word + slot->bank_offset) & sm->bank_mask];
            uint64_t start = max_u64(*free_at, now);
            *free_at = start + sm->port_step;
            last = max_u64(last, start);
        }
    }
    sub->banks_free = max_u64(sub->banks_free, divide_up(last + sm->port_step, bit(BANK_FRACTION_BITS)));
    return last >> BANK_FRACTION_BITS;
}

/* Takes the collector that is free first, and keeps them in that order. */
static void hold_collector(const Config *config, Subcore *sub, Pipe pipe, Cycle until)
{
    Cycle *free_at = sub->collectors[config->core_collectors_per_class ? pipe : 0];
    unsigned rank = 0;
    for (; rank + 1 < config->core_collectors && free_at[rank + 1] < until; rank++)
        free_at[rank] = free_at[rank + 1];
    free_at[rank] = until;
    sub->pipes[pipe].collector_free = free_at[0];
    for (Pipe other = 0; other < PIPE_COUNT && !config->core_collectors_per_class; other++)
        sub->pipes[other].collector_free = free_at[0];
}

Cycle collect_operands(Core *core, Subcore *sub, const WarpSlot *slot, Pipe pipe, Counters *counters)
{
    Cycle read = read_registers(core, sub, slot), dispatch = max_u64(read, sub->pipes[pipe].free_at);
    counters->registers_bank_conflicts += read - core->now;
    if (has_collector_pairs(core->config))
        hold_one_of_pair(&sub->pipes[pipe], dispatch + 1);
    else
        hold_collector(core->config, sub, pipe, dispatch + 1);
    return dispatch;
}
