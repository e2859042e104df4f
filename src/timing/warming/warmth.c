#include "timing/warming/warmth.h"

#include <stdlib.h>
#include <string.h>

#include "timing/core/core.h"

/* More than an instruction cache holds. */
enum { REMEMBERED_KERNELS = 1024 };

typedef struct CodeUse {
    const Kernel *kernel; /* only to tell it from others, since it may be gone */
    uint64_t first_line, lines;
    uint32_t cores[]; /* by line: how many have run it, from the first on */
} CodeUse;

void warmth_init(Warmth *warmth, const Config *config)
{
    *warmth = (Warmth){.config = config};
    history_init(&warmth->data, config);
}

static void forget_code(Warmth *warmth)
{
    LIST_EACH(use, warmth->code)
        free(*use);
    warmth->code.count = 0;
}

void warmth_free(Warmth *warmth)
{
    forget_code(warmth);
    free(warmth->code.items);
    history_free(&warmth->data);
}

static uint64_t line_of(const Kernel *kernel, uint32_t pc)
{
    return (kernel->code_address + (uint64_t)kernel->code[pc].fetch_index * kernel->fetch_unit) / LINE_BYTES;
}

static CodeUse *take_out(Warmth *warmth, size_t index)
{
    CodeUse **place = &warmth->code.items[index], *use = *place;
    memmove(place, place + 1, (--warmth->code.count - index) * sizeof(CodeUse *));
    return use;
}

/* The kernel's entry, which is no longer in the list. */
static CodeUse *take_use(Warmth *warmth, const Kernel *kernel)
{
    uint64_t first = UINT64_MAX, last = 0;
    for (uint32_t pc = 0; pc < kernel->code_count; pc++) {
        first = min_u64(first, line_of(kernel, pc));
        last = max_u64(last, line_of(kernel, pc));
    }
    for (size_t index = warmth->code.count; index-- > 0;) {
        const CodeUse *use = warmth->code.items[index];
        if (use->kernel == kernel && use->first_line == first && use->lines == last + 1 - first)
            return take_out(warmth, index);
    }
    if (warmth->code.count == REMEMBERED_KERNELS)
        free(take_out(warmth, 0));
    CodeUse *use = allocate(1, sizeof *use + (last + 1 - first) * sizeof *use->cores);
    *use = (CodeUse){kernel, first, last + 1 - first};
    return use;
}

void warmth_add_code(Warmth *warmth, const Launch *launch)
{
    const Kernel *kernel = launch->kernel;
    CodeUse *use = take_use(warmth, kernel);
    LIST_PUSH(warmth->code, use);
    if (config_isa(warmth->config) == ISA_EVERGREEN)
        history_add_range(&warmth->data, (LineUse){.read = 0xff}, argument_line(kernel) * LINE_BYTES,
                          LINE_BYTES);
    uint32_t cores = (uint32_t)min_u64(launch->group_count, warmth->config->core_count);
    for (uint32_t pc = 0; pc < kernel->code_count; pc++) {
        uint64_t line = line_of(kernel, pc);
        if (!launch->tallies[0]->executions[pc] || use->cores[line - use->first_line] >= cores)
            continue;
        use->cores[line - use->first_line] = cores;
        history_add_range(&warmth->data, (LineUse){.read = 0xff}, line * LINE_BYTES, LINE_BYTES);
    }
}

/* Every core is taken to have used the latest pages. */
static void warm_tlbs(const Warmth *warmth, Core **cores)
{
    const Config *config = warmth->config;
    uint64_t *pages = allocate(config->tlb_entries, sizeof *pages);
    size_t count = 0;
    for (size_t index = warmth->data.uses.count; index-- > 0 && count < config->tlb_entries;) {
        LineUse use = warmth->data.uses.items[index];
        pages[count] = (uint64_t)use.line * LINE_BYTES / config->tlb_page_size;
        size_t place = 0;
        while (pages[place] != pages[count])
            place++;
        count += place == count && (use.read || use.dirtied);
    }
    while (count-- > 0)
        for (unsigned core = 0; core < config->core_count; core++)
            core_warm_tlb(cores[core], pages[count]);
    free(pages);
}

void warmth_apply(Warmth *warmth, MemorySystem *memory, Core **cores)
{
    history_compact(&warmth->data);
    LIST_EACH(use, warmth->data.uses)
        memory_warm(memory, *use);
    warm_tlbs(warmth, cores);
    history_clear(&warmth->data);

    LIST_EACH(use, warmth->code)
        for (uint64_t line = 0; line < (*use)->lines; line++)
            for (unsigned core = 0; core < (*use)->cores[line]; core++)
                core_warm_instructions(cores[core], (*use)->first_line + line);
    forget_code(warmth);
}
