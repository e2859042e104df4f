/* GCN code and its wavefronts' state as text. An instruction is decoded again from device memory. */
#include "exec/listing.h"

#include <inttypes.h>

#include "isa/gcn/kernel.h"
#include "isa/gcn/scalar/scalar.h"

typedef struct {
    const Exec *x;
    unsigned lane;
    RegisterFn visit;
    void *context;
} Visitor;

bool gcn_decode_at(const Kernel *kernel, uint32_t pc, Instruction *instruction)
{
    const CodeObject *object = ((const GcnKernel *)kernel)->object;
    uint64_t offset = (uint64_t)kernel->code[pc].fetch_index * kernel->fetch_unit;
    uint64_t next = kernel->code[min_u64(pc + 1, kernel->code_count - 1)].fetch_index;
    Error error;
    return kernel->origins[pc].mnemonic != gcn_no_instruction &&
           gcn_decode(object->processor, host_pointer(object->base + offset),
                      next - kernel->code[pc].fetch_index, instruction, &error);
}

static void print_instruction(const Kernel *kernel, uint32_t pc, FILE *out)
{
    Instruction instruction;
    if (gcn_decode_at(kernel, pc, &instruction))
        gcn_print(out, ((const GcnKernel *)kernel)->object->processor, &instruction);
    else
        fprintf(out, "(%s)", (const char *)kernel->code[pc].details);
}

static uint32_t jump_target(const Kernel *kernel, uint32_t pc)
{
    Instruction instruction;
    if (!gcn_decode_at(kernel, pc, &instruction) || !scalar_has_target(instruction.opcode))
        return NO_PC;
    /* Not from the decoded instruction, which has no target if it only faults. */
    int64_t words = (int64_t)kernel->code[pc].fetch_index + (int16_t)instruction.immediate;
    Address base = ((const GcnKernel *)kernel)->object->base;
    return gcn_pc_at(kernel, base + (Address)words * kernel->fetch_unit + instruction.bytes);
}

static void visit_scalar(const Visitor *v, unsigned number, unsigned words)
{
    char name[GCN_REGISTER_NAME_BYTES];
    gcn_scalar_name(name, gcn_kernel(v->x)->object->processor, number, words);
    Operand operand = lower_sgpr(number);
    v->visit(v->context, name, words == 2 ? scalar_64(v->x, operand) : scalar_32(v->x, operand), 32 * words);
}

static void visit_scc(const Visitor *v) { v->visit(v->context, "scc", *wave_scc(v->x), 1); }

/* Pairs that have a name of their own are visited whole. */
static void visit_field(const Visitor *v, FieldKind kind, uint64_t first, unsigned words)
{
    const GcnKernel *kernel = gcn_kernel(v->x);
    if (kind == FIELD_SGPR && words == 2 && (first == SGPR_VCC || first == SGPR_EXEC)) {
        visit_scalar(v, (unsigned)first, words);
        return;
    }
    for (uint64_t number = first; number < first + words; number++) {
        uint64_t row = SCALAR_ROWS + number + (kind == FIELD_AGPR ? kernel->vgprs : 0);
        if (kind == FIELD_SGPR && number < SGPR_COUNT) {
            visit_scalar(v, (unsigned)number, 1);
        } else if ((kind == FIELD_VGPR || kind == FIELD_AGPR) && row < kernel->kernel.rows) {
            char name[GCN_REGISTER_NAME_BYTES];
            snprintf(name, sizeof name, "%c%u", kind == FIELD_VGPR ? 'v' : 'a', (unsigned)number);
            const uint32_t *lanes = operand_lanes(v->x, (Operand){.offset = (uint32_t)row * ROW_BYTES});
            v->visit(v->context, name, lanes[v->lane], 32);
        }
    }
}

/* What M0 adds to the number of a result's register. */
static uint32_t result_index(const Exec *x, const Instruction *instruction)
{
    enum { INDEX_MASK = 0xff, INDEXES_RESULT = 1 << 15 };
    uint32_t m0 = wave_sgprs(x)[SGPR_M0];
    OpcodeId id = instruction->opcode->id;
    if (id == OP_s_movreld_b32 || id == OP_s_movreld_b64 || id == OP_v_movreld_b32 || id == OP_v_movrelsd_b32)
        return m0;
    bool is_indexed = wave_of(x)->mode & MODE_GPR_INDEX && m0 & INDEXES_RESULT &&
                      instruction->encoding <= ENCODING_VOP3 && instruction->dst[0].kind == FIELD_VGPR;
    return is_indexed ? m0 & INDEX_MASK : 0;
}

static void each_result(const Exec *x, uint32_t pc, unsigned lane, RegisterFn visit, void *context)
{
    Visitor v = {x, lane, visit, context};
    Instruction instruction;
    if (!gcn_decode_at(x->launch->kernel, pc, &instruction))
        return;
    for (unsigned index = 0; index < instruction.dst_count && !instruction.lds; index++) {
        const Field *field = &instruction.dst[index];
        visit_field(&v, field->kind, (uint64_t)field->number + (index ? 0 : result_index(x, &instruction)),
                    field->words);
    }
    const Opcode *opcode = instruction.opcode;
    if (opcode->id == OP_v_swap_b32)
        visit_field(&v, FIELD_VGPR, instruction.src[0].number, 1);
    if (opcode->id == OP_s_set_gpr_idx_on || opcode->id == OP_s_set_gpr_idx_idx ||
        opcode->id == OP_s_set_gpr_idx_mode)
        visit_scalar(&v, SGPR_M0, 1);
    bool is_scalar = instruction.encoding <= ENCODING_SOP2;
    if (is_scalar ? scalar_writes_exec(opcode)
                  : opcode->traits & TRAIT_WRITES_EXEC && instruction.encoding <= ENCODING_VOP3)
        visit_scalar(&v, SGPR_EXEC, 2);
    if (is_scalar && scalar_writes_scc(opcode))
        visit_scc(&v);
}

static void each_register(const Exec *x, unsigned lane, RegisterFn visit, void *context)
{
    Visitor v = {x, lane, visit, context};
    const GcnKernel *kernel = gcn_kernel(x);
    visit_field(&v, FIELD_VGPR, 0, kernel->vgprs);
    visit_field(&v, FIELD_AGPR, 0, kernel->kernel.rows - SCALAR_ROWS - kernel->vgprs);
    visit_field(&v, FIELD_SGPR, 0, (unsigned)min_u64(kernel->kernel.scalar_registers, SGPR_FLAT_SCRATCH));
    visit_scalar(&v, SGPR_VCC, 2);
    visit_scalar(&v, SGPR_EXEC, 2);
    visit_scalar(&v, SGPR_M0, 1);
    visit_scc(&v);
}

/* The masks that the program has put aside are in registers of its choosing. */
static void print_divergence(const Exec *x, FILE *out)
{
    fprintf(out, "exec 0x%016" PRIx64 "\n", x->warp->active);
}

const Lister gcn_lister = {print_instruction, jump_target,      each_result,
                           each_register,     print_divergence, NULL};
