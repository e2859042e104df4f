/* Products that a sub-core's tensor unit makes while the warp goes on. It takes them in order. Their operands
 * stream from shared memory in the cycles that the load/store unit leaves free, so a product ends when both
 * its arithmetic and its part of that stream have. */
#include "timing/subcores/state.h"

/* Returns when the operands have been read. */
static Cycle read_operands(Core *core, unsigned bytes, Counters *counters)
{
    const Config *config = core->config;
    OperandStream *stream = &sm_of(core)->operands;
    Cycle passes = divide_up(bytes, config->shared_banks * sizeof(uint32_t));
    stream->free_at = max_u64(stream->free_at + stream->displaced, core->now) + passes;
    stream->displaced = 0;
    *(config->shared_separate ? &counters->shared_busy_cycles : &counters->lsu_busy_cycles) += passes;
    return stream->free_at;
}

static void start_product(Core *core, WarpSlot *slot, TensorWork work)
{
    const Config *config = core->config;
    Counters *counters = counters_of(core, slot->base.account);
    Cycle *free_at = &sm_of(core)->subcores[slot->subcore]->pipes[PIPE_TENSOR].free_at;
    Cycle cycles = work.steps * config->tensor_interval;
    *free_at =
        max_u64(max_u64(*free_at, core->now) + cycles, read_operands(core, work.shared_bytes, counters));
    counters->busy_tensor += cycles;
    slot->products.last_done = *free_at + config->tensor_latency;
    slot->not_before = stamp(*free_at - min_u64(*free_at, config->tensor_queue), WAIT_DEPENDENCY);
}

Cycle tensor_issue(Core *core, WarpSlot *slot, const Insn *in)
{
    Products *products = &slot->products;
    switch ((TensorAction)in->tensor.action) {
    case TENSOR_MULTIPLIES: start_product(core, slot, in->tensor); return products->last_done;
    case TENSOR_COMMITS:
        products->group_done[products->groups++ % PRODUCT_GROUPS] = products->last_done;
        break;
    case TENSOR_AWAITS: {
        uint32_t group = products->groups - 1 - (uint32_t)min_u64(in->tensor.groups_left, PRODUCT_GROUPS - 1);
        slot->not_before = stamp(products->group_done[group % PRODUCT_GROUPS], WAIT_DEPENDENCY);
        break;
    }
    case TENSOR_FENCES: break; /* the next product waits for its registers anyway */
    }
    return core->now + 1;
}
