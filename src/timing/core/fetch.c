#include "timing/core/fetch.h"

#include "timing/core/sending.h"

CodeLine code_line(const Core *core, const Kernel *kernel, const Insn *in)
{
    uint64_t line = (kernel->code_address + (uint64_t)in->fetch_index * kernel->fetch_unit) / LINE_BYTES;
    return (CodeLine){line, tags_index(&core->instructions.tags, line)};
}

static Tag *use_line(Core *core, uint64_t line)
{
    core->settled_code[tags_index(&core->instructions.tags, line)] = 0;
    return cache_find(core, &core->instructions, line);
}

void core_warm_instructions(Core *core, uint64_t line) { use_line(core, line)->valid = ALL_SECTORS; }

/* A miss, or the first use of a line that was fetched ahead, fetches the lines that follow. */
static void prefetch_instructions(Core *core, const ResidentWarp *resident, uint64_t line)
{
    const Kernel *kernel = resident->group->group.launch->kernel;
    uint64_t last = min_u64(line + core->config->icache_prefetch,
                            (kernel->code_address + kernel->code_bytes - 1) / LINE_BYTES);
    while (line++ < last) {
        if (tags_peek(&core->instructions.tags, line))
            continue;
        Tag *ahead = use_line(core, line);
        ahead->prefetched = true;
        request_fill(core, FOR_CODE, ahead, line, ALL_SECTORS, 0, resident->account, core->now);
    }
}

void look_up_instructions(Core *core, ResidentWarp *resident, uint32_t fetch_index, CodeLine code)
{
    Cycle ready = restart_buffer(core, resident, fetch_index);
    Tag *tag = cache_find(core, &core->instructions, code.line);
    bool leads = tag->prefetched || !(tag->valid | tag->pending);
    tag->prefetched = false;
    core->settled_code[code.set] = tag->valid ? code.line : 0;
    if (tag->valid) {
        fetch_hits(core, resident, ready);
    } else {
        counters_of(core, resident->account)->icache_misses++;
        uint32_t ticket = ticket_open(core, resident, NULL, TICKET_FETCH);
        cache_read(core, &core->instructions, ticket, code.line, ALL_SECTORS, core->now);
        ticket_release(core, ticket, ready);
    }
    if (leads)
        prefetch_instructions(core, resident, code.line);
}
