#include "isa/ptx/run/system_calls.h"

#include "exec/services.h"
#include "exec/warp.h"

#include <stdlib.h>
#include <string.h>

static uint32_t word_at(const Exec *x, const Insn *in, unsigned lane, unsigned word)
{
    return ((const uint32_t *)operand_lanes(x, in->src[word]))[lane];
}

static uint64_t pair_at(const Exec *x, const Insn *in, unsigned lane, unsigned word)
{
    return word_at(x, in, lane, word) | (uint64_t)word_at(x, in, lane, word + 1) << 32;
}

static void exec_printf(Exec *x, const Insn *in)
{
    FOR_EACH_LANE(lane, x->mask)
        ((int32_t *)operand_lanes(x, in->dst[0]))[lane] =
            service_printf(x, lane, pair_at(x, in, lane, 0), pair_at(x, in, lane, 2));
}

/* OpenCL's gives 0 for success. */
static void exec_opencl_printf(Exec *x, const Insn *in)
{
    FOR_EACH_LANE(lane, x->mask)
        ((int32_t *)operand_lanes(x, in->dst[0]))[lane] =
            service_printf(x, lane, pair_at(x, in, lane, 0), pair_at(x, in, lane, 2)) < 0 ? -1 : 0;
}

static void exec_malloc(Exec *x, const Insn *in)
{
    FOR_EACH_LANE(lane, x->mask)
        service_allocate(x, in, lane, pair_at(x, in, lane, 0));
}

static void exec_free(Exec *x, const Insn *in)
{
    FOR_EACH_LANE(lane, x->mask)
        service_release(x, lane, pair_at(x, in, lane, 0));
}

static void exec_assert_failed(Exec *x, const Insn *in)
{
    enum { CONDITION = 0, SOURCE_FILE = 2, LINE = 4, FUNCTION = 5, LONGEST = 1024 };
    unsigned lane = lowest_bit(x->mask);
    char *condition = thread_read_string(x, lane, pair_at(x, in, lane, CONDITION), LONGEST);
    char *file = thread_read_string(x, lane, pair_at(x, in, lane, SOURCE_FILE), LONGEST);
    Address named = pair_at(x, in, lane, FUNCTION);
    char *function = named ? thread_read_string(x, lane, named, LONGEST) : NULL;
    uint32_t id[3];
    thread_id(x, lane, id);
    if (condition && file)
        warp_fault(x, FAULT_ASSERT, lane,
                   "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.", file,
                   word_at(x, in, lane, LINE), function ? function : "", x->group->id[0], x->group->id[1],
                   x->group->id[2], id[0], id[1], id[2], condition);
    free(condition);
    free(file);
    free(function);
}

const SystemCall *system_call_named(const char *name)
{
    static const SystemCall calls[] = {
        {"vprintf", exec_printf, 4, 1, false},
        {"printf", exec_opencl_printf, 4, 1, false},
        {"malloc", exec_malloc, 2, 2, true},
        {"free", exec_free, 2, 0, true},
        {"__assertfail", exec_assert_failed, 9, 0, false},
    };
    for (const SystemCall *call = calls; call < calls + COUNT_OF(calls); call++)
        if (strcmp(call->name, name) == 0)
            return call;
    return NULL;
}
