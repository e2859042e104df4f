/* A warp's instruction buffer, and the instruction cache behind it. */
#pragma once

#include "timing/core/state.h"

CodeLine code_line(const Core *core, const Kernel *kernel, const Insn *in);

ALWAYS_INLINE bool is_buffered(const Core *core, const ResidentWarp *resident, uint32_t fetch_index)
{
    return (uint64_t)fetch_index - resident->buffer_start < core->buffer_size;
}

/* Restarts the warp's buffer here, and returns when a hit would fill it. In straight code the next
 * instructions were asked for as soon as the last had come. */
ALWAYS_INLINE Cycle restart_buffer(const Core *core, ResidentWarp *resident, uint32_t fetch_index)
{
    bool is_next = (uint64_t)fetch_index - resident->buffer_start - core->buffer_size < core->buffer_size;
    Cycle now = core->now, filled = resident->buffer_filled;
    resident->buffer_start = fetch_index;
    return (is_next ? filled : now) + core->instructions.latency;
}

ALWAYS_INLINE void fetch_hits(const Core *core, ResidentWarp *resident, Cycle ready)
{
    counters_of(core, resident->account)->icache_hits++;
    resident->fetched = stamp(ready, WAIT_FETCH);
    resident->buffer_filled = max_u64(ready, core->now);
}

void look_up_instructions(Core *core, ResidentWarp *resident, uint32_t fetch_index, CodeLine code);

/* Fills the warp's buffer from this instruction on, unless it is there. */
ALWAYS_INLINE void ensure_fetched(Core *core, ResidentWarp *resident, uint32_t fetch_index,
                                  const CodeLine *code)
{
    if (LIKELY(is_buffered(core, resident, fetch_index)))
        return;
    if (LIKELY(core->settled_code[code->set] == code->line))
        fetch_hits(core, resident, restart_buffer(core, resident, fetch_index));
    else
        look_up_instructions(core, resident, fetch_index, *code);
}
