#include "timing/core/fetch.h"
#include "timing/subcores/state.h"

static unsigned pipe_for(const Config *config, const Insn *in)
{
#define AS_PIPE_OF(id, name, pipe, ...) [UNIT_##id] = PIPE_##pipe,
    static const uint8_t pipes[UNIT_COUNT] = {UNIT_CLASSES(AS_PIPE_OF)};
    if (in->unit != UNIT_MEMORY)
        return config->core_one_vector_pipeline && pipes[in->unit] <= PIPE_SFU ? PIPE_VECTOR
                                                                               : pipes[in->unit];
    if (in->flags & INSN_SCALAR)
        return PIPE_SCALAR;
    if (!config->shared_separate)
        return PIPE_MEMORY;
    if (in->flags & INSN_FLAT)
        return PIPE_FLAT;
    bool is_shared = in->flags & INSN_ACCESS ? in->memory.space == SPACE_SHARED : in->flags & INSN_SHUFFLE;
    return is_shared ? PIPE_SHARED : PIPE_MEMORY;
}

static StepKind kind_of(const Core *core, const Insn *in, unsigned pipe)
{
    if (in->unit == UNIT_NONE)
        return STEP_FREE;
    if (in->flags & INSN_TENSOR_WORK)
        return STEP_TENSOR_WORK;
    if (pipe == PIPE_BRANCH)
        return STEP_BRANCH;
    if (in->unit == UNIT_MEMORY || in->counted_by)
        return STEP_MEMORY;
    bool is_tracked = sm_of(core)->is_plain || (core->config->core_scoreboard && pipe != PIPE_WAIT);
    return is_tracked ? STEP_ARITHMETIC : STEP_BLOCKING;
}

static void await_row(Step *step, uint16_t row)
{
    uint16_t *place = step->awaited, *end = place + COUNT_OF(step->awaited);
    while (place < end && *place && *place != row)
        place++;
    if (place < end)
        *place = row;
    else
        step->awaits_more_rows |= row != 0;
}

static void count_reads(const Core *core, Step *step)
{
    const Multiprocessor *sm = sm_of(core);
    const Insn *in = step->insn;
    uint64_t times[MAX_REGISTER_BANKS] = {0}, longest = 0;
    for (const Operand *source = in->src; source < in->src + in->src_count; source++)
        for (unsigned word = 0; word < source->bank_reads; word++, step->register_reads++)
            longest = max_u64(longest, times[(source->row + word) & sm->bank_mask] += sm->port_step);
    step->is_light = has_collector_pairs(core->config) && longest <= bit(BANK_FRACTION_BITS);
}

/* Where a plain core's access probably goes, if it does nothing else. Otherwise SPACE_GENERIC. */
static Space plain_space(const Core *core, const Insn *in)
{
    enum {
        SIDE_EFFECTS =
            INSN_FLAT | INSN_SCALAR | INSN_COPIES | INSN_COMMITS_COPIES | INSN_AWAITS_COPIES | INSN_BULK
    };
    if (!sm_of(core)->is_plain || in->unit != UNIT_MEMORY || !(in->flags & INSN_ACCESS) ||
        in->flags & SIDE_EFFECTS)
        return SPACE_GENERIC;
    if (in->memory.space != SPACE_GLOBAL && in->memory.space != SPACE_GENERIC)
        return in->memory.space;
    return in->memory.wide_address && in->src[0].pool == POOL_REGISTERS ? SPACE_GLOBAL : SPACE_GENERIC;
}

/* A destination does not say whether it is wide, but then it is soon read, and that does. */
static uint64_t pieces_of(const Kernel *kernel, const Insn *in, uint32_t row_bytes)
{
    uint64_t pieces = 0, end = min_u64((uint64_t)kernel->rows * row_bytes / REGISTER_PIECE_BYTES, 64);
    for (unsigned index = 0; index <= in->dst_count + in->src_count; index++) {
        Operand operand = index < in->dst_count + in->src_count ? in->dst[index] : in->guard;
        uint64_t first = operand.offset / REGISTER_PIECE_BYTES;
        if (operand.pool == POOL_REGISTERS && operand.row && first < end)
            pieces |= low_bits((unsigned)divide_up(max_u64(operand.bank_reads, 1) * row_bytes,
                                                   REGISTER_PIECE_BYTES))
                      << first;
    }
    return pieces & low_bits((unsigned)end);
}

static Step step_for(const Core *core, const Kernel *kernel, uint32_t pc)
{
    const Config *config = core->config;
    const Insn *in = &kernel->code[pc];
    Step step = {.insn = in,
                 .pc = pc,
                 .weight = in->weight,
                 .code = code_line(core, kernel, in),
                 .fetch_index = in->fetch_index,
                 .result = in->dst_count == 1 ? in->dst[0].row : 0,
                 .pipe = (uint8_t)pipe_for(config, in),
                 .space = plain_space(core, in)};
    step.kind = kind_of(core, in, step.pipe);
    await_row(&step, in->guard.row);
    for (unsigned index = 0; index < in->dst_count + in->src_count; index++)
        await_row(&step, in->dst[index].row);
    if (step.kind == STEP_FREE)
        return step;

    uint64_t interval = config->interval[in->unit], latency = config->latency[in->unit];
    uint64_t own_slots = in->slots - in->helpers;
    step.busy = (uint32_t)(own_slots * interval);
    step.latency = (uint32_t)(in->delay + max_u64(in->depth * latency, (own_slots - 1) * interval + latency));
    /* Where a turn has room for one instruction, an expansion takes a turn for each of its own. */
    step.turn = (uint16_t)((config->core_issue_width == 1 ? in->slots : 1) * config->core_issue_period);
    count_reads(core, &step);
    return step;
}

/* A saved context, and a plug-in's scheduler, must find a warp at the instruction that it is to issue. */
static bool may_run_ahead(const Core *core)
{
    const Config *config = core->config;
    return sm_of(core)->is_plain && policy_of(config) && config->dispatch_preemption != PREEMPTION_SWITCH &&
           !config->context_random_interval;
}

void *make_step_table(const Core *core, const Kernel *kernel)
{
    StepTable *table = allocate_aligned(sizeof *table + kernel->code_count * sizeof(Step));
    uint64_t run = 0, pieces = 0;
    for (uint32_t pc = kernel->code_count; pc-- > 0;) {
        uint32_t flags = kernel->code[pc].flags;
        pieces = (run ? pieces : 0) |
                 pieces_of(kernel, &kernel->code[pc], (uint32_t)core->config->core_warp_size * 4);
        run = flags & INSN_SELF_CONTAINED && may_run_ahead(core) ? min_u64(run + 1, UINT8_MAX) : 0;
        table->steps[pc] = step_for(core, kernel, pc);
        table->steps[pc].pieces = pieces;
        table->steps[pc].run_ahead = (uint8_t)run;
        table->is_asynchronous |= (flags & (INSN_COPIES | INSN_COMMITS_COPIES | INSN_AWAITS_COPIES |
                                            INSN_BULK | INSN_TENSOR_WORK)) != 0;
    }
    return table;
}
