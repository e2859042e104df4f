#include "isa/evergreen/kernel.h"

#include <libiberty/splay-tree.h>
#include <stdlib.h>
#include <string.h>

enum { RANGE_WORDS = 4, CONSTANT_BYTES = 16, LAUNCH_GPRS = 2 };

static void open_launch(Launch *launch, uint8_t *parameters, AddressSpace *memory)
{
    uint32_t sizes[3][3], range[RANGE_WORDS] = {launch->dimensions};
    for (unsigned axis = 0; axis < 3; axis++) {
        sizes[0][axis] = launch->grid[axis];
        sizes[1][axis] = launch->grid[axis] * launch->block[axis];
        sizes[2][axis] = launch->block[axis];
        range[1 + axis] = (uint32_t)launch->global_offset[axis];
    }
    memcpy(parameters, sizes, sizeof sizes);
    memcpy(parameters + ((const EvergreenKernel *)launch->kernel)->range_offset, range, sizeof range);
}

static void close_launch(Launch *launch, AddressSpace *memory) {}

static void fill_row(void *row, uint32_t value)
{
    for (unsigned lane = 0; lane < WAVE_LANES; lane++)
        ((uint32_t *)row)[lane] = value;
}

static void start_launch(const Launch *launch, uint8_t *constants)
{
    const Kernel *kernel = launch->kernel;
    const ConstantRow *row = ((const EvergreenKernel *)kernel)->constants;
    for (uint32_t offset = 0; offset < kernel->constant_bytes; offset += ROW_BYTES, row++) {
        uint32_t value = row->is_parameter ? 0 : row->value;
        if (row->is_parameter && row->value <= kernel->parameter_bytes - sizeof value)
            memcpy(&value, launch->parameters + row->value, sizeof value);
        fill_row(constants + offset, value);
    }
}

/* The first register has the work-item's place in its group, and the second the group's in the range. */
static void start_warp(Exec *x)
{
    *wave_of(x) = (Wave){0};
    uint32_t id[3], *rows[3];
    thread_id(x, 0, id);
    for (unsigned axis = 0; axis < 3; axis++) {
        rows[axis] = operand_lanes(x, row_operand(gpr_row(0, axis)));
        fill_row(operand_lanes(x, row_operand(gpr_row(1, axis))), x->group->id[axis]);
    }
    const uint32_t *size = x->group->size;
    for (unsigned lane = 0; lane < WAVE_LANES;) {
        unsigned run = (unsigned)min_u64(size[0] - id[0], WAVE_LANES - lane);
        for (unsigned step = 0; step < run; step++) {
            rows[0][lane + step] = id[0] + step;
            rows[1][lane + step] = id[1];
            rows[2][lane + step] = id[2];
        }
        lane += run;
        id[0] = 0;
        id[1] = id[1] + 1 < size[1] ? id[1] + 1 : 0;
        id[2] += !id[1];
    }
}

static const FrontEnd front_end = {.start_launch = start_launch,
                                   .start_warp = start_warp,
                                   .open_launch = open_launch,
                                   .close_launch = close_launch,
                                   .lister = &evergreen_lister};

#define KEEP(arena, list) arena_copy(arena, (list).items, (list).count, sizeof *(list).items)

static const Kernel *assemble(Module *module, const KernelImage *image, const Lowering *lowering,
                              const uint32_t *pc_of_address, AddressSpace *memory)
{
    Arena *arena = lowering->arena;
    const Parameter *last = image->parameter_count ? &image->parameters[image->parameter_count - 1] : NULL;
    uint32_t range_offset = (uint32_t)round_up(last ? last->offset + last->size : FIRST_ARGUMENT_OFFSET, 4);
    uint32_t code_bytes = image->program.count * sizeof(Words);
    EvergreenKernel *kernel = arena_allocate(arena, 1, sizeof *kernel);
    *kernel = (EvergreenKernel){
        .kernel =
            {
                .symbol = image->name,
                .name = image->name,
                .front_end = &front_end,
                .module = module,
                .code = KEEP(arena, lowering->code),
                .origins = KEEP(arena, lowering->origins),
                .written = KEEP(arena, lowering->written),
                .code_count = (uint32_t)lowering->code.count,
                .written_count = (uint32_t)lowering->written.count,
                .code_address = address_space_place_code(memory, code_bytes),
                .code_bytes = code_bytes,
                .fetch_unit = sizeof(Words),
                .parameters = image->parameters,
                .parameter_count = image->parameter_count,
                .parameter_bytes = (uint32_t)round_up(range_offset + RANGE_WORDS * 4, CONSTANT_BYTES),
                .rows = lowering->rows,
                .divergence_bytes =
                    sizeof(Wave) + sizeof(StackFrame[FRAMES_PER_ENTRY]) * image->stack_entries,
                .constant_bytes = (uint32_t)lowering->constants.count * ROW_BYTES,
                .shared_bytes = image->shared_bytes,
                .local_bytes = lowering->scratch_bytes,
                .registers = lowering->gprs * CHANNELS,
            },
        .stack_entries = image->stack_entries,
        .program = image->program,
        .temporary_rows = lowering->temporary_rows,
        .range_offset = range_offset,
        .pc_of_address = pc_of_address,
        .constants = KEEP(arena, lowering->constants),
    };
    return &kernel->kernel;
}

/* LLVM gives no line to what starts a clause, so that takes the line of the clause's first instruction. */
static void find_source_lines(const KernelImage *image, const Lowering *lowering)
{
    const Insn *code = lowering->code.items;
    for (size_t pc = 0, count = lowering->code.count; pc < count; pc++) {
        bool starts_clause = pc + 1 < count && code[pc + 1].flags & ~code[pc].flags & INSN_IN_CLAUSE;
        const Insn *in = starts_clause ? &code[pc + 1] : pc && !code[pc].slots ? &code[pc - 1] : &code[pc];
        line_table_locate(&image->lines, image->offset + in->fetch_index * sizeof(Words),
                          &lowering->origins.items[pc]);
    }
}

const Kernel *evergreen_kernel_decode(Module *module, const KernelImage *image, const char *file,
                                      const Config *config, AddressSpace *memory, Arena *arena, Error *error)
{
    if (image->gprs > MAX_GPRS) {
        fail(error, ERROR_INVALID, "it asks for %u registers, and a work-item can have %d", image->gprs,
             MAX_GPRS);
        return NULL;
    }
    uint32_t gprs = (uint32_t)max_u64(image->gprs, LAUNCH_GPRS);
    Lowering lowering = {.arena = arena,
                         .error = error,
                         .config = config,
                         .file = file,
                         .gprs = gprs,
                         .rows = gpr_row(gprs, 0),
                         .constant_indices = splay_tree_new(splay_tree_compare_pointers, NULL, NULL)};
    const uint32_t *pc_of_address =
        vector_width_choose(&lowering.width, error) ? lower_program(&lowering, image->program) : NULL;
    find_source_lines(image, &lowering);
    const Kernel *kernel = pc_of_address ? assemble(module, image, &lowering, pc_of_address, memory) : NULL;
    free(lowering.code.items);
    free(lowering.origins.items);
    free(lowering.written.items);
    free(lowering.constants.items);
    splay_tree_delete(lowering.constant_indices);
    return kernel;
}
