/* Decodes a kernel: its own function, and if that can jump through a register, all code that is no kernel's.
 */
#include "isa/gcn/kernel.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/demangle.h"
#include "base/input_limits.h"

enum { WORD_BYTES = 4, MAX_VGPRS = 256 };

const char gcn_no_instruction[] = "the word";

/* An instruction, or a place where there is none. */
typedef struct {
    Instruction instruction;
    uint64_t offset;
    const char *flaw; /* why there is none */
    ErrorKind flaw_kind;
} Found;

typedef struct {
    const CodeObject *object;
    Arena *arena;
    LIST(Found) found; /* by offset */
} Scan;

static bool read_descriptor(const CodeObject *object, const KernelMetadata *metadata,
                            KernelDescriptor *descriptor, Span *function, Error *error)
{
    const ObjectSymbol *symbol = code_object_symbol(object, metadata->descriptor_symbol);
    if (!symbol || object->size - symbol->span.start < sizeof *descriptor)
        return fail(error, ERROR_INVALID, "it has no descriptor");
    memcpy(descriptor, host_pointer(object->base + symbol->span.start), sizeof *descriptor);
    uint64_t entry = symbol->span.start + (uint64_t)descriptor->entry_offset;
    if (entry < object->code.start || entry >= object->code.end || entry % WORD_BYTES)
        return fail(error, ERROR_INVALID, "its descriptor does not point at code");
    /* A kernel in assembly language need not say how long it is. */
    const ObjectSymbol *code = code_object_symbol(object, metadata->name);
    bool has_end = code && code->span.start == entry && code->span.end > entry;
    *function = (Span){entry, has_end ? min_u64(code->span.end, object->code.end) : entry};
    return true;
}

static void scan_span(Scan *scan, Span span)
{
    uint64_t offset = span.start;
    while (offset + WORD_BYTES <= span.end && scan->found.count <= MAX_KERNEL_INSTRUCTIONS) {
        Found found = {.offset = offset};
        Error error;
        if (!gcn_decode(scan->object->processor, host_pointer(scan->object->base + offset),
                        (span.end - offset) / WORD_BYTES, &found.instruction, &error)) {
            found.flaw = arena_string(scan->arena, error.message, strlen(error.message));
            found.flaw_kind = error.kind;
        }
        offset += found.flaw ? WORD_BYTES : found.instruction.bytes;
        LIST_PUSH(scan->found, found);
    }
    LIST_PUSH(scan->found,
              (Found){.offset = offset, .flaw = "the code ends here", .flaw_kind = ERROR_INVALID});
}

static bool can_leave(const Scan *scan)
{
    LIST_EACH(found, scan->found) {
        OpcodeId id = found->flaw ? OP_s_nop : found->instruction.opcode->id;
        if (id == OP_s_swappc_b64 || id == OP_s_setpc_b64 || id == OP_s_call_b64)
            return true;
    }
    return false;
}

static int compare_spans(const void *left, const void *right)
{
    uint64_t a = ((const Span *)left)->start, b = ((const Span *)right)->start;
    return a < b ? -1 : a > b;
}

static void scan_around_other_kernels(Scan *scan, Span own)
{
    const CodeObject *object = scan->object;
    LIST(Span) others = {0};
    LIST_EACH(metadata, object->metadata.kernels) {
        KernelDescriptor descriptor;
        Span function = {0};
        Error error;
        if (read_descriptor(object, metadata, &descriptor, &function, &error) &&
            function.start != own.start && function.end > function.start)
            LIST_PUSH(others, function);
    }
    LIST_PUSH(others, (Span){object->code.end, object->code.end});
    qsort(others.items, others.count, sizeof(Span), compare_spans);
    uint64_t start = object->code.start;
    LIST_EACH(other, others) {
        if (other->start > start)
            scan_span(scan, (Span){start, other->start});
        start = max_u64(start, round_up(other->end, WORD_BYTES));
    }
    free(others.items);
}

uint32_t gcn_pc_at(const Kernel *kernel, Address address)
{
    uint64_t offset = address - ((const GcnKernel *)kernel)->object->base;
    uint32_t low = 0, high = kernel->code_count;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        *((uint64_t)kernel->code[middle].fetch_index * WORD_BYTES <= offset ? &low : &high) = middle;
    }
    return (uint64_t)kernel->code[low].fetch_index * WORD_BYTES == offset ? low : NO_PC;
}

static void fault_when_reached(Exec *x, const Insn *in)
{
    warp_fault(x, FAULT_ILLEGAL_INSTRUCTION, x->mask ? lowest_bit(x->mask) : 0, "illegal instruction: %s",
               (const char *)in->details);
}

static bool lower_all(GcnKernel *gcn, Lowering *lowering, const Scan *scan, Span own)
{
    Kernel *kernel = &gcn->kernel;
    size_t count = scan->found.count;
    if (count > MAX_KERNEL_INSTRUCTIONS)
        return fail(lowering->error, ERROR_UNSUPPORTED, "it decodes to more than %d instructions",
                    MAX_KERNEL_INSTRUCTIONS);
    Insn *code = arena_allocate(lowering->arena, count, sizeof *code);
    InsnOrigin *origins = arena_allocate(lowering->arena, count, sizeof *origins);
    WrittenInsn *written = arena_allocate(lowering->arena, count, sizeof *written);
    kernel->code = code;
    kernel->origins = origins;
    kernel->written = written;
    kernel->code_count = kernel->written_count = (uint32_t)count;
    for (size_t pc = 0; pc < count; pc++)
        code[pc] = (Insn){.slots = 1,
                          .depth = 1,
                          .weight = 1,
                          .fetch_index = (uint32_t)(scan->found.items[pc].offset / WORD_BYTES)};

    for (uint32_t pc = 0; pc < count; pc++) {
        const Found *found = &scan->found.items[pc];
        const char *name =
            found->flaw ? gcn_no_instruction : opcode_name(lowering->processor, found->instruction.opcode);
        Insn blank = code[pc];
        lowering->address = gcn->object->base + found->offset;
        if (found->flaw || !lower_instruction(lowering, &found->instruction, &code[pc])) {
            const char *why = found->flaw ?: lowering->error->message;
            if (found->offset >= own.start && found->offset + WORD_BYTES <= own.end)
                return fail(lowering->error, found->flaw ? found->flaw_kind : lowering->error->kind,
                            "%s at 0x%" PRIx64 ": %s", name, found->offset, why);
            blank.exec = fault_when_reached;
            blank.unit = UNIT_BRANCH;
            blank.flags = INSN_UNMASKED;
            blank.details = arena_string(lowering->arena, why, strlen(why));
            code[pc] = blank;
        }
        if (!code[pc].dst)
            lower_operands(lowering, &code[pc], NULL, 0, NULL, 0);
        origins[pc] = (InsnOrigin){.mnemonic = name, .file = gcn->object->name};
        line_table_locate(&gcn->object->lines, found->offset, &origins[pc]);
        written[pc] = (WrittenInsn){name, pc, code[pc].unit};
    }
    gcn->entry_pc = gcn_pc_at(kernel, gcn->object->base + own.start);
    return gcn->entry_pc != NO_PC || fail(lowering->error, ERROR_INVALID, "it starts inside an instruction");
}

/* gfx908 has a second file for accumulators, and gfx90a splits one file between the two kinds. */
static void count_registers(Kernel *kernel, const KernelDescriptor *descriptor, Lowering *lowering)
{
    bool is_unified = lowering->processor == GFX90A;
    kernel->registers = (descriptor->vgpr_blocks + 1) * (is_unified ? 8 : 4);
    kernel->scalar_registers = (descriptor->sgpr_blocks + 1) * 8;
    lowering->vgprs = is_unified ? (descriptor->accumulator_blocks + 1U) * 4 : kernel->registers;
    if (lowering->processor == GFX908)
        lowering->agprs = kernel->registers;
    else if (kernel->registers > lowering->vgprs)
        lowering->agprs = (unsigned)min_u64(kernel->registers - lowering->vgprs, MAX_VGPRS);
    kernel->rows = SCALAR_ROWS + lowering->vgprs + lowering->agprs;
}

static void describe(GcnKernel *gcn, Arena *arena)
{
    const KernelMetadata *metadata = gcn->metadata;
    char *name = demangle(metadata->name, DMGL_PARAMS);
    gcn->packet_offset = (uint32_t)round_up(metadata->parameter_bytes, PACKET_BYTES);
    gcn->kernel = (Kernel){
        .symbol = metadata->name,
        .name = name ? arena_string(arena, name, strlen(name)) : metadata->name,
        .front_end = &gcn_front_end,
        .code_address = gcn->object->model_base,
        .code_bytes = (uint32_t)gcn->object->code.end,
        .fetch_unit = WORD_BYTES,
        .parameters = metadata->parameters,
        .parameter_count = metadata->parameter_count,
        .parameter_bytes = gcn->packet_offset + PACKET_BYTES + QUEUE_BYTES,
        .divergence_bytes = sizeof(Wave),
        .shared_bytes = gcn->descriptor.shared_bytes,
        .local_bytes = gcn->descriptor.local_bytes,
        .uses_stack = gcn->descriptor.uses_stack,
        .max_threads = metadata->max_threads,
    };
    memcpy(gcn->kernel.required_block, metadata->required_block, sizeof metadata->required_block);
    free(name);
}

const Kernel *gcn_kernel_decode(Module *module, const CodeObject *object, const KernelMetadata *metadata,
                                const Config *config, Arena *arena, Error *error)
{
    GcnKernel *gcn = arena_allocate(arena, 1, sizeof *gcn);
    *gcn = (GcnKernel){.object = object,
                       .metadata = metadata,
                       .resident_waves =
                           (uint32_t)(config->core_count * divide_up(config->core_max_threads, WAVE_LANES))};
    Lowering lowering = {.processor = object->processor,
                         .config = config,
                         .kernel = &gcn->kernel,
                         .arena = arena,
                         .error = error};
    Span own = {0};
    if (!read_descriptor(object, metadata, &gcn->descriptor, &own, error) ||
        !vector_width_choose(&lowering.vector_width, error))
        return NULL;
    describe(gcn, arena);
    count_registers(&gcn->kernel, &gcn->descriptor, &lowering);
    gcn->vgprs = lowering.vgprs;
    gcn->kernel.module = module;

    Scan scan = {.object = object, .arena = arena};
    scan_span(&scan, own);
    if (own.start == own.end || can_leave(&scan)) {
        scan.found.count = 0;
        scan_around_other_kernels(&scan, own);
    }
    bool lowered = scan.found.count ? lower_all(gcn, &lowering, &scan, own)
                                    : fail(error, ERROR_INVALID, "it lies inside another kernel");
    lower_constant(&lowering, 0); /* so that the pool is never empty */
    gcn->kernel.constant_bytes = (uint32_t)(lowering.constants.count * sizeof(uint64_t));
    gcn->constants = arena_copy(arena, lowering.constants.items, 1, gcn->kernel.constant_bytes);
    free(lowering.constants.items);
    free(scan.found.items);
    return lowered ? &gcn->kernel : NULL;
}
