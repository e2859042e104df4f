#include "exec/warp.h"

#include "exec/cluster.h"
#include "exec/mbarrier.h"
#include "exec/register_pool.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static uint32_t threads_of(const Group *group) { return group->size[0] * group->size[1] * group->size[2]; }

size_t group_storage_bytes(const Launch *launch)
{
    return HOST_CACHE_LINE + launch->shared_bytes + launch->occupancy.warps * launch->warp_bytes;
}

void group_lend_storage(Group *group, void *storage, size_t bytes)
{
    free(group->own_storage);
    group->own_storage = NULL;
    group->storage = storage;
    group->storage_bytes = bytes;
}

void group_place(Group *group, const Launch *launch, uint64_t number)
{
    size_t bytes = group_storage_bytes(launch);
    if (group->storage_bytes < bytes) {
        group_lend_storage(group, allocate(1, bytes),
                           bytes); /* leaves a deep stack's unused pages untouched */
        group->own_storage = group->storage;
    }
    group->launch = launch;
    group->id[0] = (uint32_t)(number % launch->grid[0]);
    group->id[1] = (uint32_t)(number / launch->grid[0] % launch->grid[1]);
    group->id[2] = (uint32_t)(number / launch->grid[0] / launch->grid[1]);
    for (unsigned axis = 0; axis < 3; axis++) {
        bool is_partial = launch->remainder[axis] && group->id[axis] + 1 == launch->grid[axis];
        group->size[axis] = is_partial ? launch->remainder[axis] : launch->block[axis];
    }
    group->cluster = NULL;
    group->rank = launch->cluster_groups > 1 ? cluster_rank_at(launch, group->id) : 0;
    group->warp_count = (uint32_t)divide_up(threads_of(group), launch->config->core_warp_size);
    group->shared = (uint8_t *)group->storage + (-(uintptr_t)group->storage & (HOST_CACHE_LINE - 1));
    group->warps = group->shared + launch->shared_bytes;
}

void group_start(Group *group, Exec *x, const Launch *launch, uint64_t number)
{
    group_place(group, launch, number);
    group->mbarriers = (Mbarriers){0};
    uint32_t threads = threads_of(group), warp_count = group->live_warps = group->warp_count;
    group->released = group->switches = 0;
    memset(group->warps - launch->kernel->system_shared_bytes, 0, launch->kernel->system_shared_bytes);
    FOR_EACH_BIT(id, group->barriers_used)
        group->barriers[id] = (Barrier){0};
    group->barriers_used = 0;
    group->sync = (GroupSync){0};

    for (unsigned index = 0; index < warp_count; index++) {
        Warp *warp = group_warp(group, index);
        LaneMask lanes = low_bits((unsigned)min_u64(x->lanes, threads - index * x->lanes));
        *warp =
            (Warp){.reconverge_pc = NO_PC, .active = lanes, .alive = lanes, .index = index, .slot = index};
        exec_bind(x, group, warp);
        launch->kernel->front_end->start_warp(x);
    }
}

void group_free(Group *group) { free(group->own_storage); }

static void release_if_complete(Group *group, Barrier *barrier)
{
    if (barrier->arrived < (barrier->expected ? barrier->expected : group->live_warps))
        return;
    FOR_EACH_BIT(index, barrier->waiting) {
        Warp *warp = group_warp(group, index);
        warp->state = WARP_RUNNING;
        warp->votes_for = barrier->votes_for;
        warp->votes_cast = barrier->votes_cast;
    }
    group->released |= barrier->waiting;
    *barrier = (Barrier){0};
}

void barrier_arrive(Exec *x, uint32_t id, uint32_t threads, bool wait, uint32_t votes_for,
                    uint32_t votes_cast)
{
    if (UNLIKELY(id == BARRIER_CLUSTER)) {
        (wait ? cluster_wait : cluster_arrive)(x);
        return;
    }
    Barrier *barrier = &x->group->barriers[id];
    x->group->barriers_used |= 1U << id;
    uint32_t warps = (threads + x->lanes - 1) >> lowest_bit(x->lanes);
    /* A count that names the whole work-group stops counting warps as they exit, as no count does. */
    barrier->expected = warps == x->group->warp_count ? 0 : warps;
    barrier->arrived++;
    barrier->votes_for += votes_for;
    barrier->votes_cast += votes_cast;
    x->tally->counters.core_barriers++;
    if (wait) {
        barrier->waiting |= bit(x->warp->index);
        x->warp->state = WARP_AT_BARRIER;
        x->warp->barrier = id;
    }
    release_if_complete(x->group, barrier);
}

void warp_block(Exec *x, uint32_t barrier)
{
    x->warp->state = WARP_AT_BARRIER;
    x->warp->barrier = barrier;
}

void group_unblock(Group *group, uint32_t barrier, uint64_t warps)
{
    FOR_EACH_BIT(index, warps & low_bits(group->warp_count)) {
        Warp *warp = group_warp(group, index);
        if (warp->state == WARP_AT_BARRIER && warp->barrier == barrier) {
            warp->state = WARP_RUNNING;
            group->released |= bit(index);
        }
    }
}

void signal_dependents(Exec *x)
{
    if (x->group->sync.has_told_dependents)
        return;
    x->group->sync.has_told_dependents = true;
    x->tally->groups_signalled++;
    x->tally->last_signal = max_u64(x->tally->last_signal, x->now);
}

void warp_exit(Exec *x)
{
    Group *group = x->group;
    x->warp->state = WARP_EXITED;
    group->live_warps--;
    FOR_EACH_BIT(id, group->barriers_used)
        if (group->barriers[id].waiting)
            release_if_complete(group, &group->barriers[id]);
    if (UNLIKELY(group->cluster || group->sync.cluster_arrived))
        cluster_note_exit(x);
    if (UNLIKELY(x->launch->kernel->pooled_registers))
        register_pool_resize(x, 0);
    if (!group->live_warps)
        signal_dependents(x);
}

void thread_id(const Exec *x, unsigned lane, uint32_t id[3])
{
    const uint32_t *block = x->group->size;
    uint32_t thread = x->warp->index * x->lanes + lane;
    if (thread < block[0]) {
        id[0] = thread;
        id[1] = id[2] = 0;
        return;
    }
    id[0] = thread % block[0];
    id[1] = thread / block[0] % block[1];
    id[2] = thread / block[0] / block[1];
}

static void print_place(FILE *out, const Kernel *kernel, uint32_t pc)
{
    const InsnOrigin *origin = &kernel->origins[pc];
    if (origin->line)
        fprintf(out, "%s at %s line %u", origin->mnemonic, origin->file, origin->line);
    else
        fprintf(out, "%s at 0x%x in %s", origin->mnemonic, kernel->code[pc].fetch_index * kernel->fetch_unit,
                origin->file);
    if (origin->source_file)
        fprintf(out, " (%s:%u)", origin->source_file, origin->source_line);
}

static void print_group(FILE *out, const Launch *launch, const uint32_t id[3])
{
    fprintf(out, "kernel %s, block (%u,%u,%u)", launch->kernel->name, id[0], id[1], id[2]);
}

Offender offender_of(const Exec *x, unsigned lane)
{
    Offender offender = {.launch = x->launch, .pc = x->warp->pc - 1};
    memcpy(offender.group, x->group->id, sizeof offender.group);
    thread_id(x, lane, offender.thread);
    return offender;
}

PRINTF_LIKE(4, 0)
static void blame(Exec *x, const Offender *offender, FaultKind kind, const char *format, va_list arguments)
{
    if (x->fault->kind != FAULT_NONE)
        return;
    *x->fault = (Fault){.kind = kind, .cycle = x->now, .launch = offender->launch};

    size_t length;
    FILE *out = open_memstream(&x->fault->message, &length);
    vfprintf(out, format, arguments);
    fputs("\n  in ", out);
    print_group(out, offender->launch, offender->group);
    fprintf(out, ", thread (%u,%u,%u)\n  by ", offender->thread[0], offender->thread[1], offender->thread[2]);
    print_place(out, offender->launch->kernel, offender->pc);
    fclose(out);
}

void offender_fault(Exec *x, const Offender *offender, FaultKind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    blame(x, offender, kind, format, arguments);
    va_end(arguments);
}

void warp_fault(Exec *x, FaultKind kind, unsigned lane, const char *format, ...)
{
    x->warp->state = WARP_FAULTED;
    Offender offender = offender_of(x, lane);
    va_list arguments;
    va_start(arguments, format);
    blame(x, &offender, kind, format, arguments);
    va_end(arguments);
}

enum { STUCK_WARPS_LISTED = 64 };

void stuck_report_add(StuckReport *report, const Group *group)
{
    FILE *out = report->out;
    TELL_TOOLS(group->launch->tools, group_stuck, group);
    for (unsigned index = 0; index < group->warp_count; index++) {
        const Warp *warp = group_warp(group, index);
        if (warp->state == WARP_EXITED || report->warps++ >= STUCK_WARPS_LISTED)
            continue;
        fputs("  ", out);
        print_group(out, group->launch, group->id);
        if (warp->state == WARP_AT_BARRIER && warp->barrier == BARRIER_IN_MEMORY) {
            fprintf(out, ", warp %u waits for ", index);
            mbarrier_describe(out, group, warp->mbarrier);
            fputs(": ", out);
        } else if (warp->state == WARP_AT_BARRIER && warp->barrier == BARRIER_CLUSTER) {
            fprintf(
                out,
                ", warp %u waits at its cluster's barrier, which %u of its block's %u warps have reached: ",
                index, count_bits(group->sync.cluster_arrived), group->live_warps);
        } else if (warp->state == WARP_AT_BARRIER && warp->barrier == BARRIER_PREDECESSOR) {
            fprintf(out, ", warp %u waits for the end of the kernel before its own: ", index);
        } else if (warp->state == WARP_AT_BARRIER && warp->barrier == BARRIER_REGISTERS) {
            fprintf(out, ", warp %u waits for %d more registers, and its block has %d to spare: ", index,
                    group->sync.wanted[index], group->sync.spare_registers);
        } else if (warp->state == WARP_AT_BARRIER && warp->barrier == BARRIER_WARP_GROUP) {
            fprintf(out, ", warp %u waits for the other warps of its warpgroup: ", index);
        } else if (warp->state == WARP_AT_BARRIER) {
            const Barrier *barrier = &group->barriers[warp->barrier];
            fprintf(out, ", warp %u waits at barrier %u, which %u of %u warps have reached: ", index,
                    warp->barrier, barrier->arrived,
                    barrier->expected ? barrier->expected : group->live_warps);
        } else {
            fprintf(out,
                    ", warp %u has lanes that wait for others of its lanes, which wait elsewhere: ", index);
        }
        print_place(out, group->launch->kernel, warp->barrier_pc);
        fputc('\n', out);
    }
}

void stuck_report_end(const StuckReport *report)
{
    if (report->warps > STUCK_WARPS_LISTED)
        fprintf(report->out, "  and %" PRIu64 " more warps\n", report->warps - STUCK_WARPS_LISTED);
}
