#include "tools/check/races/sites.h"

#include "exec/listing.h"
#include "exec/warp.h"

enum { STEPS_FOLLOWED = 96, MOST_REGISTERS = 32, LONGEST_POLLING_LOOP = 16, STEPS_TO_COMPARISON = 32 };

typedef struct {
    Operand items[MOST_REGISTERS];
    unsigned count;
} Registers;

static bool is_same(Operand a, Operand b) { return a.pool == b.pool && a.offset == b.offset; }

static bool has_any(const Registers *registers, const Operand *operands, unsigned count)
{
    for (unsigned index = 0; index < registers->count; index++)
        for (const Operand *operand = operands; operand < operands + count; operand++)
            if (is_same(*operand, registers->items[index]))
                return true;
    return false;
}

static void mark_results(Registers *registers, const Insn *in, bool depend)
{
    for (const Operand *result = in->dst; result < in->dst + in->dst_count; result++) {
        unsigned index = 0;
        while (index < registers->count && !is_same(registers->items[index], *result))
            index++;
        if (depend && index == registers->count && index < MOST_REGISTERS)
            registers->items[registers->count++] = *result;
        else if (!depend && index < registers->count && !(in->flags & INSN_GUARDED))
            registers->items[index] = registers->items[--registers->count];
    }
}

static bool may_compare(const Insn *in, const Insn *load)
{
    return in->flags & INSN_ATOMIC && in->memory.compares &&
           (in->memory.space == SPACE_SHARED) == (load->memory.space == SPACE_SHARED);
}

/* Machine code does not list its scalar operands, so there a value cannot be followed. */
static bool precedes_comparison(const Kernel *kernel, uint32_t pc)
{
    for (uint32_t next = pc + 1; next < min_u64(kernel->code_count, pc + STEPS_TO_COMPARISON); next++)
        if (kernel->code[next].flags & (INSN_STORE | INSN_ATOMIC | INSN_BARRIER))
            return may_compare(&kernel->code[next], &kernel->code[pc]);
    return false;
}

typedef struct {
    bool steers;      /* it decides a branch, or goes where it cannot be followed */
    bool is_compared; /* it is the first guess of a loop round a compare-and-swap */
} Uses;

/* Follows a load's value along the path that takes no conditional branch. */
static Uses uses_of(const Kernel *kernel, uint32_t pc)
{
    const Insn *load = &kernel->code[pc++];
    Registers value = {0};
    Uses uses = {0};
    mark_results(&value, load, true);
    for (unsigned step = 0; step < STEPS_FOLLOWED && value.count && pc < kernel->code_count; step++) {
        const Insn *in = &kernel->code[pc++];
        bool depends = has_any(&value, in->src, in->src_count);
        uses.steers |= in->flags & INSN_GUARDED && has_any(&value, &in->guard, 1);
        uses.steers |= depends && (in->flags & (INSN_BRANCH | INSN_BARRIER) ||
                                   (in->flags & INSN_STORE && in->memory.space == SPACE_LOCAL));
        uses.is_compared |= may_compare(in, load) && has_any(&value, in->src + 1, in->src_count - 1U);
        mark_results(&value, in, depends && !(in->flags & INSN_ACCESS));
        if ((in->flags & (INSN_BRANCH | INSN_GUARDED)) != INSN_BRANCH)
            continue;
        uint32_t target = kernel_jump_target(kernel, pc - 1);
        if (target == NO_PC) {
            uses.steers |= in->src_count > 0; /* a return, or a jump through a register */
            break;
        }
        pc = in->src_count ? pc : target;
    }
    return uses;
}

/* A compiler leaves a load of one address in a loop that does nothing else only if it is volatile or atomic.
 */
static bool polls_shared(const Kernel *kernel, uint32_t pc)
{
    const Insn *code = kernel->code, *load = &code[pc];
    for (uint32_t last = pc + 1; last < min_u64(kernel->code_count, pc + LONGEST_POLLING_LOOP); last++) {
        uint32_t first = code[last].flags & INSN_BRANCH ? kernel_jump_target(kernel, last) : NO_PC;
        if (first > pc || last - first >= LONGEST_POLLING_LOOP)
            continue;
        Registers written = {0};
        for (const Insn *in = &code[first]; in <= &code[last]; in++) {
            if (in != load && in->flags & (INSN_ACCESS | INSN_BARRIER))
                return false;
            mark_results(&written, in, true);
        }
        /* An address that is set afresh from a constant is still the same. */
        for (const Insn *in = &code[first]; in < load; in++)
            mark_results(&written, in, in->src_count != 1 || in->src[0].pool != POOL_CONSTANTS);
        return !has_any(&written, load->src, load->src_count);
    }
    return false;
}

static bool is_poll(const Launch *launch, uint32_t pc)
{
    const Insn *in = &launch->kernel->code[pc];
    return config_isa(launch->config) == ISA_GCN &&
           (in->flags & INSN_DEVICE_SCOPE ||
            (in->memory.space == SPACE_SHARED && polls_shared(launch->kernel, pc)));
}

Role role_of_load(const Launch *launch, uint32_t pc)
{
    const Insn *in = &launch->kernel->code[pc];
    if (is_poll(launch, pc))
        return ROLE_POLL;
    if (in->memory.order > ORDER_VOLATILE)
        return ROLE_ATOMIC_READ;
    if (!config_runs_ptx(launch->config))
        return precedes_comparison(launch->kernel, pc) ? ROLE_ATOMIC_READ : ROLE_READ;
    Uses uses = uses_of(launch->kernel, pc);
    if (in->memory.order == ORDER_VOLATILE)
        return uses.steers || uses.is_compared ? ROLE_ATOMIC_READ : ROLE_VOLATILE_READ;
    return uses.is_compared ? ROLE_ATOMIC_READ : ROLE_READ;
}

bool kernel_listens(const Launch *launch)
{
    for (uint32_t pc = 0; pc < launch->kernel->code_count; pc++) {
        const Insn *in = &launch->kernel->code[pc];
        if (in->flags & INSN_ATOMIC ? atomic_returns(in) : in->flags & INSN_LOAD && is_poll(launch, pc))
            return true;
    }
    return false;
}
