/* Decides whether two conflicting accesses race, and puts a race into words. */
#include <inttypes.h>
#include <string.h>

#include "exec/transfer.h"
#include "tools/check/races/checker.h"

static const char *action_of(const Event *event, const Kernel *kernel)
{
    const Insn *in = &kernel->code[event->pc];
    if (event->is_async)
        return event->role == ROLE_READ ? "asynchronous read" : "asynchronous write";
    if (READING_ROLES & 1U << event->role)
        return "read";
    return in->flags & INSN_ATOMIC && event->role != ROLE_WRITE ? "atomic" : "write";
}

static void report(const Trial *trial, const Event *earlier, unsigned earlier_lane, unsigned lane)
{
    const Exec *x = trial->x;
    const Event *event = &trial->event;
    const GroupName *name = &trial->checker->groups.items[earlier->group - 1];
    const Kernel *kernel = x->launch->kernel, *other = name->run->kernel;
    if (other == kernel &&
        findings_have(trial->checker->findings, FINDING_RACE, kernel, event->pc, earlier->pc))
        return;
    uint32_t thread = earlier->warp * x->lanes + lane_behind(earlier, earlier_lane);
    Address address = trial->touch->address[lane];
    Finding finding = {
        .kind = FINDING_RACE,
        .culprit = culprit_of(x, event->pc, lane_behind(event, lane), action_of(event, kernel)),
        .other = {other,
                  earlier->pc,
                  {name->id[0], name->id[1], name->id[2]},
                  {thread % name->size[0], thread / name->size[0] % name->size[1],
                   thread / name->size[0] / name->size[1]},
                  action_of(earlier, other)},
        .space = trial->area->serial ? "global" : "shared",
        .address = trial->area->serial ? address_space_pointer(x->launch->memory, address) : address,
        .bytes = trial->touch->bytes,
    };
    char allocation[128];
    const Region *region = trial->area->serial ? address_space_find(x->launch->memory, address) : NULL;
    if (region) {
        snprintf(allocation, sizeof allocation,
                 "%" PRIu64 " bytes into an allocation of %" PRIu64 " bytes at 0x%" PRIx64,
                 address - region->base, region->size,
                 address_space_pointer(x->launch->memory, region->base));
        finding.allocation = allocation;
    }
    const char *between = name->run != trial->resident->run ? "launches that run at the same time"
                          : earlier->is_async               ? "a thread and a copy that it has not waited for"
                          : event->copier                   ? "a thread and a copy that has not waited for it"
                          : earlier->group != event->group  ? "blocks"
                          : earlier->warp != event->warp    ? "warps of a block"
                                                            : "lanes of a warp";
    bool is_scope = !(role_conflicts(event->role) & 1U << earlier->role);
    findings_add(trial->checker->findings, &finding, "data race in %s memory between %s%s: %s after %s",
                 finding.space, between, is_scope ? ", with the scope of one block" : "",
                 finding.culprit.action, finding.other.action);
}

/* Cooperative groups have all of a warp's lanes store the result that they share. */
static bool store_alike(const Exec *x, const Insn *in, unsigned lane, unsigned other)
{
    size_t width = register_bytes(in->memory.element_bytes);
    /* GCN's sources are all words, and may be only data. */
    unsigned first = config_isa(x->launch->config) != ISA_GCN;
    for (const Operand *data = in->src + first; data < in->src + in->src_count; data++) {
        const uint8_t *row = operand_lanes(x, *data);
        if (memcmp(row + lane * width, row + other * width, width) != 0)
            return false;
    }
    return in->src_count > first && !(in->flags & (INSN_COPIES | INSN_IN_CLAUSE));
}

static bool lanes_agree(const Trial *trial, unsigned lane, unsigned other)
{
    const Touch *touch = trial->touch;
    /* Two lanes stand for all that have one address. */
    FOR_EACH_LANE(each, touch->spread ? bit(other) : touch->lanes)
        if (!store_alike(trial->x, trial->in, lane, each))
            return false;
    return true;
}

/* A thread may read a volatile flag again for its value, or reset a flag that it has seen. */
static bool is_use_of_flag(const Trial *trial, const Event *earlier, unsigned lane)
{
    const Event *event = &trial->event;
    if (!(STRONG_ROLES & 1U << earlier->role) || !(role_conflicts(event->role) & 1U << earlier->role) ||
        !area_flag(trial->area, trial->touch->address[lane], POLLED, false))
        return false;
    return STRONG_ROLES & 1U << event->role ||
           order_has_observed(trial->resident->order, event->warp, earlier);
}

bool race_consider(Judge *judge, const Event *earlier, unsigned earlier_lane, unsigned lane)
{
    const Trial *trial = (const Trial *)judge;
    const Event *event = &trial->event;
    const Run *run = trial->checker->groups.items[earlier->group - 1].run;
    if (!run->launch && (run->ended < trial->resident->run->started || trial->x->launch->may_overlap))
        return true;
    if (is_use_of_flag(trial, earlier, lane))
        return false;
    /* Not even lock-step orders the lanes of one instruction. */
    const Area *area = trial->area;
    bool is_itself = earlier == &area->events.items[area->events.count - 1];
    /* What comes from the L2 cannot be stale. */
    bool sees = event->role != ROLE_WRITE && trial->in->flags & (INSN_DEVICE_SCOPE | INSN_ATOMIC | INSN_BULK);
    Ordering ordering = !is_itself ? order_of(trial->resident->order, event->warp, lane_behind(event, lane),
                                              earlier, earlier_lane, sees)
                        : lane == earlier_lane || lanes_agree(trial, lane, earlier_lane) ? ORDERED_FOR_LANE
                                                                                         : UNORDERED;
    if (ordering == UNORDERED)
        report(trial, earlier, earlier_lane, lane);
    return ordering != ORDERED_FOR_LANE;
}
