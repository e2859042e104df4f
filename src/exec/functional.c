/* The engine without timing. It runs one work-group at a time for as long as it can, which keeps its state in
 * the host's cache. Only when a work-group waits or outlasts its turn do more become resident, up to what the
 * GPU holds, so work-groups can wait for each other as they could on the card. */
#include "exec/cluster.h"
#include "exec/context.h"
#include "exec/engine.h"

#include <stdlib.h>

/* In decoded instructions, each of which takes a cycle. */
enum { WARP_TURN = 2048, GROUP_TURN = 128 * 1024, STRETCH = 16 * 1024 };

typedef struct {
    Group group; /* first, so that a Group pointer is one of these */
    unsigned core;
    Cycle until_switch; /* in its own instructions */
} Resident;

typedef struct {
    Launch *launch;
    LIST(Group *) resident;
    size_t cursor;     /* whose turn it is; one past the last is a new work-group's */
    size_t idle_turns; /* since any of them made progress */
    uint64_t turn_used;
    uint64_t cluster_rests; /* turns in a row in which members of the current cluster did no work */
} Job;

typedef struct {
    Engine engine;
    const Config *config;
    const AddressSpace *memory;
    LIST(Job) jobs;
    size_t next_job;
    LIST(Group *) spare;
    ClusterPool clusters;
    Exec x;
} Functional;

static void start(Engine *engine, Launch *launch, Cycle at)
{
    Functional *self = (Functional *)engine;
    launch_begin(launch, self->config, self->memory, 1, at);
    LIST_PUSH(self->jobs, (Job){.launch = launch});
}

/* It comes back at once, in other storage, so the order of instructions is that of a run without switches. */
static void switch_context(Exec *x, Resident *resident)
{
    Group *group = &resident->group;
    Tool *tools = group->launch->tools;
    TELL_TOOLS(tools, group_saved, group, resident->core, x->now);
    SavedGroup *saved = group_switch_out(group);
    Group old = *group;
    *group = (Group){0};
    group_switch_in(group, saved);
    group_free(&old);
    TELL_TOOLS(tools, group_restored, group, resident->core, x->now);
    resident->until_switch = random_switch_time(group, 0);
}

/* Executes the self-contained instructions that come next, which need few of a step's checks. It leaves at
 * least one cycle before `end`. */
ALWAYS_INLINE void run_arithmetic(Exec *x, const Insn *code, Cycle end)
{
    Warp *warp = x->warp;
    const Insn *first = &code[warp->pc], *in = first;
    if (!(in->flags & INSN_SELF_CONTAINED) || x->tally->is_observed)
        return;
    uint64_t most = min_u64(end - x->now - 1, warp->reconverge_pc - warp->pc - 1), weight = 0;
    uint64_t *executions = &x->tally->executions[warp->pc];
    for (LaneMask active = warp->active; in->flags & INSN_SELF_CONTAINED && most--; in++) {
        ++*executions++;
        weight += in->weight;
        if (LIKELY(x->mask = guarded_lanes(x, in, active)))
            in->exec(x, in);
    }
    x->tally->warp_instructions += weight;
    x->tally->by_active_lanes[count_bits(warp->active)] += weight;
    warp->pc += (uint32_t)(in - first);
    x->now += (Cycle)(in - first);
}

ALWAYS_INLINE void run_until(Exec *x, const Insn *code, Cycle end, Witness *witness)
{
    const Warp *warp = x->warp;
    for (; x->now < end && warp->state == WARP_RUNNING && !x->spinning; x->now++) {
        run_arithmetic(x, code, end);
        const Insn *in = &code[warp->pc];
        LaneMask lanes = warp_step(x, in);
        if (witness && in->flags & WITNESSED_FLAGS && (lanes || in->flags & INSN_SCALAR) &&
            warp->state != WARP_FAULTED)
            witness->after_step(witness, x, in);
    }
}

static void run_warp(Exec *x, Resident *resident, unsigned index)
{
    Group *group = &resident->group;
    const Insn *code = group->launch->kernel->code;
    x->spinning = false;
    for (Cycle turn_end = x->now + WARP_TURN;; switch_context(x, resident)) {
        Warp *warp = group_warp(group, index);
        exec_bind(x, group, warp);
        Cycle start = x->now, end = start + min_u64(turn_end - start, resident->until_switch);
        if (UNLIKELY(group->launch->witness))
            run_until(x, code, end, group->launch->witness);
        else
            run_until(x, code, end, NULL);
        resident->until_switch -= x->now - start;
        if (resident->until_switch || !group->live_warps || x->fault->kind)
            return;
    }
}

typedef enum { ROUND_BLOCKED, ROUND_SPUN, ROUND_WORKED } RoundOutcome;

/* Gives each warp of the group that can run a turn. */
static RoundOutcome run_round(Exec *x, Group *group)
{
    RoundOutcome outcome = ROUND_BLOCKED;
    for (unsigned index = 0; index < group->warp_count && !x->fault->kind; index++) {
        if (group_warp(group, index)->state != WARP_RUNNING)
            continue;
        run_warp(x, (Resident *)group, index);
        outcome = max_u64(outcome, x->spinning ? ROUND_SPUN : ROUND_WORKED);
    }
    return outcome;
}

static bool can_admit(const Functional *self, const Job *job)
{
    const Launch *launch = job->launch;
    return launch->groups_started < launch->group_count &&
           job->resident.count + launch->cluster_groups <=
               launch->occupancy.groups_per_core * self->config->core_count;
}

static void admit_group(Functional *self, Job *job, Cluster *cluster)
{
    Launch *launch = job->launch;
    Group *group = self->spare.count ? self->spare.items[--self->spare.count] : allocate(1, sizeof(Resident));
    Resident *resident = (Resident *)group;
    uint64_t index = launch->groups_started++;
    resident->core = (unsigned)(index % self->config->core_count);
    group_start(group, &self->x, launch, cluster ? cluster_group_number(launch, index) : index);
    if (cluster)
        cluster_join(cluster, group, resident->core);
    resident->until_switch = random_switch_time(group, 0);
    LIST_PUSH(job->resident, group);
    TELL_TOOLS(launch->tools, group_started, group, resident->core, self->x.now);
}

static Group *current_group(Functional *self, Job *job)
{
    if (job->cursor == job->resident.count && can_admit(self, job)) {
        const Launch *launch = job->launch;
        Cluster *cluster = launch->cluster_groups > 1 ? cluster_create(&self->clusters, launch) : NULL;
        for (unsigned rank = 0; rank < launch->cluster_groups; rank++)
            admit_group(self, job, cluster);
    }
    job->cursor %= job->resident.count;
    return job->resident.items[job->cursor];
}

/* The members of a cluster often wait for each other, so they take turns among themselves while any works. */
static size_t next_turn(Job *job, const Group *group, RoundOutcome outcome)
{
    job->cluster_rests = outcome == ROUND_WORKED ? 0 : job->cluster_rests + 1;
    size_t next = job->cursor + 1;
    if (job->cluster_rests >= 2 * cluster_size(group) || job->turn_used >= GROUP_TURN) {
        job->cluster_rests = job->turn_used = 0;
        while (next < job->resident.count && job->resident.items[next]->cluster == group->cluster)
            next++;
    } else if (next == job->resident.count || job->resident.items[next]->cluster != group->cluster) {
        while (next > 0 && job->resident.items[next - 1]->cluster == group->cluster)
            next--;
    }
    return next;
}

/* A cluster's members stay side by side, and the cursor stays among them. */
static void remove_current(Functional *self, Job *job)
{
    Group **place = &job->resident.items[job->cursor], *group = *place;
    LIST_PUSH(self->spare, group);
    job->resident.count--;
    if (!group->cluster) {
        *place = job->resident.items[job->resident.count];
        return;
    }
    memmove(place, place + 1, (job->resident.count - job->cursor) * sizeof(Group *));
    while (job->cursor > 0 && job->resident.items[job->cursor - 1]->cluster == group->cluster)
        job->cursor--;
    job->cluster_rests = 0;
    cluster_drop(&self->clusters, group->cluster);
}

static bool is_stuck(const Functional *self, const Job *job)
{
    size_t turns_each = job->launch->cluster_groups > 1 ? 3 : 1; /* see next_turn */
    return job->idle_turns >= job->resident.count * turns_each && !can_admit(self, job);
}

static void run_job(Functional *self, Job *job, Cycle until)
{
    Exec *x = &self->x;
    Launch *launch = job->launch;
    x->tally = launch->tallies[0];
    while (x->now < until && !is_stuck(self, job) && !x->fault->kind) {
        Group *group = current_group(self, job);
        Cycle before = x->now;
        x->core = ((Resident *)group)->core;
        RoundOutcome outcome = run_round(x, group);
        job->turn_used += x->now - before;
        job->idle_turns = outcome == ROUND_BLOCKED ? job->idle_turns + 1 : 0;
        if (!group->live_warps) {
            launch->groups_finished++;
            TELL_TOOLS(launch->tools, group_ended, group, x->core, x->now);
            remove_current(self, job);
            job->turn_used = 0;
        } else if (group->cluster) {
            job->cursor = next_turn(job, group, outcome);
        } else if (outcome != ROUND_WORKED || job->turn_used >= GROUP_TURN) {
            job->cursor++;
            job->turn_used = 0;
        }
    }
}

static EngineStatus advance(Engine *engine, Cycle until)
{
    Functional *self = (Functional *)engine;
    Cycle next_start = NEVER;
    for (size_t tried = 0; tried < self->jobs.count; tried++) {
        Job *job = &self->jobs.items[self->next_job++ % self->jobs.count];
        Launch *launch = job->launch;
        if (launch->start > engine->now) {
            next_start = min_u64(next_start, launch->start);
        } else if (!is_stuck(self, job)) {
            self->x.now = engine->now;
            run_job(self, job, min_u64(engine->now + STRETCH, max_u64(until, engine->now + 1)));
            engine->now = self->x.now;
            if (launch->groups_finished == launch->group_count) {
                launch->state = LAUNCH_FINISHED;
                launch->end = engine->now;
                free(job->resident.items);
                *job = self->jobs.items[--self->jobs.count];
            }
            return engine->fault.kind ? ENGINE_FAULTED : ENGINE_RAN;
        }
    }
    if (next_start == NEVER)
        return ENGINE_STUCK;
    engine->now = max_u64(engine->now, min_u64(next_start, until));
    return ENGINE_RAN;
}

static void resume(Engine *engine, const Launch *launch)
{
    LIST_EACH(job, ((Functional *)engine)->jobs) {
        if (job->launch != launch)
            continue;
        job->idle_turns = 0;
        LIST_EACH(group, job->resident)
            group_unblock(*group, BARRIER_PREDECESSOR, UINT64_MAX);
    }
}

static void note_write(Engine *engine, Address model_address, uint64_t size) {}

static void describe_stuck(Engine *engine, FILE *out)
{
    StuckReport report = {.out = out};
    LIST_EACH(job, ((Functional *)engine)->jobs)
        LIST_EACH(group, job->resident)
            stuck_report_add(&report, *group);
    stuck_report_end(&report);
}

static void destroy(Engine *engine)
{
    Functional *self = (Functional *)engine;
    LIST_EACH(job, self->jobs) {
        LIST_EACH(group, job->resident)
            LIST_PUSH(self->spare, *group);
        free(job->resident.items);
    }
    LIST_EACH(group, self->spare) {
        group_free(*group);
        free(*group);
    }
    cluster_pool_free(&self->clusters);
    free(self->spare.items);
    free(self->jobs.items);
    free(engine->fault.message);
    free(self);
}

Engine *functional_engine_create(const Config *config, const AddressSpace *memory)
{
    Functional *self = allocate_aligned(sizeof *self);
    self->engine = (Engine){.start = start,
                            .advance = advance,
                            .resume = resume,
                            .note_write = note_write,
                            .describe_stuck = describe_stuck,
                            .destroy = destroy};
    self->config = config;
    self->memory = memory;
    self->x.lanes = (unsigned)config->core_warp_size;
    self->x.fault = &self->engine.fault;
    return &self->engine;
}
