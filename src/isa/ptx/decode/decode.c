/* Runs the passes over a kernel and what it calls. */
#include "base/demangle.h"
#include "isa/ptx/decode/lower.h"
#include "isa/ptx/notes.h"
#include "isa/ptx/run/divergence.h"

#include <stdlib.h>
#include <string.h>

static void widen(Footprint *footprint, Footprint other)
{
    footprint->narrow_rows = (uint32_t)max_u64(footprint->narrow_rows, other.narrow_rows);
    footprint->wide_rows = (uint32_t)max_u64(footprint->wide_rows, other.wide_rows);
    footprint->local_bytes = (uint32_t)max_u64(footprint->local_bytes, other.local_bytes);
    footprint->live_words = (uint32_t)max_u64(footprint->live_words, other.live_words);
}

static void select_machine_code(Decoder *decoder, Routine *routine)
{
    fold_routine(routine);
    vectorise_routine(decoder, routine);
    fuse_routine(decoder, routine);
    if (unroll_loops(decoder, routine))
        fold_routine(routine);
    find_joins(routine);
    charge_operands(decoder, routine);
    charge_branches(routine);
    choose_pipelines(decoder, routine);
}

static bool decode_routine(Decoder *decoder, Routine *routine)
{
    /* Routines that call each other save their registers, so all start where the last of their other callers
     * ends. */
    if (routine->recursive && afford(routine, decoder->routines.count))
        LIST_EACH(other, decoder->routines)
            if ((*other)->component == routine->component)
                widen(&routine->base, (*other)->base);
    if (decoder->steps_left < 0 || !lower_routine(decoder, routine))
        return false;
    if (decoder->config->assembler_fold)
        select_machine_code(decoder, routine);
    if (decoder->config->assembler_schedule)
        schedule_routine(decoder->config, routine);
    if (routine->recursive && !save_across_recursion(decoder, routine))
        return false;
    assign_rows(routine);
    mark_mbarrier_waits(routine);
    find_joins(routine);
    add_stand_ins(routine);
    LIST_EACH(callee, routine->callees)
        if ((*callee)->component != routine->component)
            widen(&(*callee)->base, routine->end);
    /* Its notes, which cannot be refused, clear a set of registers for each block. */
    enum { BITS_CLEARED_IN_A_STEP = 1024 };
    return afford(routine, routine->blocks.count * routine->registers.count / BITS_CLEARED_IN_A_STEP);
}

static void describe_kernel(const Decoder *decoder, const PtxFunction *function, Footprint footprint,
                            Kernel *kernel)
{
    /* The assembler keeps a few registers for itself, and spills rather than exceed what a thread can have.
     */
    enum { RESERVED_REGISTERS = 4, MOST_REGISTERS = 255 };
    const Config *config = decoder->config;
    const uint32_t *bound =
        function->required_threads[0] ? function->required_threads : function->max_threads;
    kernel->max_threads = bound[0];
    for (unsigned axis = 1; axis < 3; axis++)
        kernel->max_threads = (uint32_t)min_u64(kernel->max_threads * max_u64(bound[axis], 1), UINT32_MAX);
    for (unsigned axis = 0; axis < 3 && function->required_threads[0]; axis++)
        kernel->required_block[axis] = (uint32_t)max_u64(function->required_threads[axis], 1);
    uint64_t most = function->max_registers ? function->max_registers : MOST_REGISTERS;
    if (kernel->max_threads)
        most = min_u64(most, config->core_registers / round_up(kernel->max_threads, 128) / 8 * 8);
    kernel->registers = (uint32_t)min_u64(footprint.live_words + RESERVED_REGISTERS, most);
    /* A kernel whose warps hand each other registers gets all that its bounds allow. Without bounds, the
     * assembler drops those instructions. */
    if (decoder->pools_registers && (function->max_registers || kernel->max_threads)) {
        uint64_t threads = round_up(kernel->max_threads, 128) * max_u64(function->min_groups, 1);
        kernel->registers = kernel->pooled_registers =
            (uint32_t)min_u64(most, config->core_registers / max_u64(threads, 1) / 8 * 8);
    }
    memcpy(kernel->required_cluster, function->cluster_size, sizeof kernel->required_cluster);
    kernel->max_cluster_groups = function->max_cluster_size;
    kernel->needs_cluster = function->needs_cluster;

    const Insn *last = &kernel->code[kernel->code_count - 1];
    kernel->fetch_unit = 16; /* a machine instruction, from Volta on */
    kernel->code_bytes = (last->fetch_index + last->slots) * kernel->fetch_unit;
    kernel->front_end = &ptx_front_end;
    kernel->module = &decoder->module->module;
    kernel->divergence_bytes = divergence_bytes((unsigned)config->core_warp_size);
    kernel->shared_bytes =
        (uint32_t)round_up(decoder->shared_bytes, max_u64(decoder->dynamic_shared_align, 1));
    kernel->local_bytes = footprint.local_bytes;
    kernel->system_shared_bytes = decoder->system_shared_bytes;
    kernel->uses_heap = decoder->uses_heap;
    kernel->uses_stack = decoder->uses_stack;
    kernel->target = function->unit->target;
}

static const char *source_name(Arena *arena, const char *symbol)
{
    char *demangled = demangle(symbol, DMGL_PARAMS);
    const char *name = demangled ? arena_string(arena, demangled, strlen(demangled)) : symbol;
    free(demangled);
    return name;
}

static bool check_heading(const Decoder *decoder, const PtxFunction *function)
{
    const PtxUnit *unit = function->unit;
    unsigned capability = (unsigned)decoder->config->gpu_compute_capability;
    if (function->grid_counts_clusters)
        return fail(decoder->error, ERROR_UNSUPPORTED, "%s:%u: .blocksareclusters is not supported",
                    unit->name, function->line);
    if (capability < 90 && (function->cluster_size[0] || function->needs_cluster))
        return fail(decoder->error, ERROR_UNSUPPORTED,
                    "%s:%u: %s needs gpu.compute_capability 90, and this GPU has %u", unit->name,
                    function->line, function->cluster_size[0] ? ".reqnctapercluster" : ".explicitcluster",
                    capability);
    return !unit->is_for_target_alone || unit->target == capability ||
           fail(decoder->error, ERROR_UNSUPPORTED,
                "%s: its target is sm_%ua, and gpu.compute_capability is %u", unit->name, unit->target,
                capability);
}

static bool decode(Decoder *decoder, PtxFunction *function, PtxKernel *kernel)
{
    kernel->function = function;
    kernel->kernel.symbol = function->name;
    kernel->kernel.name = source_name(&decoder->module->arena, function->name);
    kernel->independent_lanes = decoder->config->core_divergence == DIVERGENCE_INDEPENDENT;
    if (!lay_out_parameters(decoder, function, &kernel->kernel) || !find_routines(decoder, function))
        return false;
    Footprint footprint = {0};
    LIST_EACH(routine, decoder->routines) {
        if (!decode_routine(decoder, *routine))
            return false;
        widen(&footprint, (*routine)->end);
    }
    /* After the body, so that an instruction that the GPU lacks is named first. */
    if (!check_heading(decoder, function) || !link_kernel(decoder, footprint, kernel))
        return false;
    describe_kernel(decoder, function, footprint, &kernel->kernel);
    return true;
}

static Decoder new_decoder(PtxModule *module, Error *error)
{
    return (Decoder){
        .module = module, .config = module->config, .error = error, .steps_left = MAX_DECODE_STEPS};
}

static void free_routine(Routine *routine)
{
    LIST_EACH(block, routine->blocks) {
        free(block->ops.items);
        free(block->successors.items);
    }
    free(routine->blocks.items);
    free(routine->registers.items);
    free(routine->callees.items);
}

static void free_decoder(Decoder *decoder)
{
    LIST_EACH(variable, decoder->placed)
        (*variable)->address = 0;
    LIST_EACH(routine, decoder->routines)
        free_routine(*routine);
    free(decoder->placed.items);
    free(decoder->routines.items);
    free(decoder->constants.items);
    arena_free(&decoder->scratch);
}

const Kernel *ptx_decode(PtxModule *module, PtxFunction *function, Error *error)
{
    Decoder decoder = new_decoder(module, error);
    PtxKernel *kernel = arena_allocate(&module->arena, 1, sizeof *kernel);
    bool decoded = decode(&decoder, function, kernel);
    if (decoder.steps_left < 0)
        decoded = fail(error, ERROR_UNSUPPORTED,
                       "%s:%u: the kernel is too complex to decode: it has too many branches, calls or live "
                       "registers together",
                       function->unit->name, function->line);
    free_decoder(&decoder);
    if (!decoded)
        return NULL;
    kernel->kernel.code_address = address_space_place_code(module->memory, kernel->kernel.code_bytes);
    return &kernel->kernel;
}

const PtxNotes *ptx_notes(const Kernel *kernel)
{
    PtxKernel *original = (PtxKernel *)kernel, again = {0};
    if (original->notes)
        return original->notes;
    PtxModule *module = (PtxModule *)kernel->module;
    Error error;
    Decoder decoder = new_decoder(module, &error);
    if (!decode(&decoder, original->function, &again) || again.kernel.code_count != kernel->code_count)
        abort(); /* decoding depends on nothing that can change */
    decoder.steps_left = INT64_MAX;
    original->notes = take_notes(&decoder, kernel);
    free_decoder(&decoder);
    return original->notes;
}
