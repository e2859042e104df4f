/* Nothing that leaves a core can come back within config_window() cycles. So each core runs that long alone;
 * then each memory partition does, while the cores' logged stores are applied; then the dispatcher refills
 * the cores. No timing is lost, one core's state stays in the host's cache, and each phase spreads over host
 * threads. Windows in which nothing happens are skipped. */
#include "timing/gpu.h"

#include "base/plugins.h"
#include "base/thread_pool.h"
#include "timing/dispatcher.h"

#include <stdlib.h>

/* A window with fewer events than this is over before another thread could help. */
enum { LIGHT_WINDOW_EVENTS = 256 };

/* About this many cores' state fits in the cache of one of the host's. */
enum { CACHED_CORES = 8, BATCH_CORES = CACHED_CORES / 2 };

typedef struct {
    ClusterMessage *message;
    size_t order; /* by core, and then as sent */
} Mail;

typedef struct {
    Engine engine;
    const Config *config;
    const AddressSpace *address_space;
    HugePool *huge_pool;
    MemorySystem *memory;
    Core **cores;
    Cycle *core_events;
    Dispatcher dispatcher;
    Launch *launches[MAX_ACCOUNTS]; /* by account */
    unsigned accounts_used;         /* those from here on are free */

    ThreadPool *pool;
    unsigned threads;
    Worker **workers;
    Counters *unclaimed; /* by worker: takes what is counted for a launch that has ended */
    bool is_light;

    Cycle start, end;                /* of the window */
    unsigned due_count, batch_cores; /* the cores that run in it, and those of each task */
    uint16_t *due_cores, *due_partitions;
    Cycle *next_events; /* by place among the due cores */
    LIST(StoreLog *) logs;
    LIST(GroupEvent) left;
    LIST(Mail) mail;
    Fault mail_fault;
} Gpu;

static void set_account(Gpu *gpu, unsigned account, Launch *launch)
{
    gpu->launches[account] = launch;
    for (unsigned index = 0; index < gpu->threads; index++) {
        Worker *worker = gpu->workers[index];
        worker->tallies[account] = launch ? launch->tallies[index] : NULL;
        worker->memory.accounts[account] =
            launch ? &launch->tallies[index]->counters : &gpu->unclaimed[index];
        worker->progress[account] = (Progress){0};
    }
}

static void start(Engine *engine, Launch *launch, Cycle at)
{
    Gpu *gpu = (Gpu *)engine;
    unsigned account = 0;
    while (gpu->launches[account])
        account++;
    launch_begin(launch, gpu->config, gpu->address_space, gpu->threads, at);
    launch->timing_table = core_timing_table(gpu->cores[0], launch->kernel);
    set_account(gpu, account, launch);
    gpu->accounts_used = (unsigned)max_u64(gpu->accounts_used, account + 1);
    dispatcher_add(&gpu->dispatcher, launch, account,
                   max_u64(at + gpu->config->dispatch_launch_latency, engine->now));
}

static void run_batch(void *context, unsigned thread, unsigned task)
{
    Gpu *gpu = context;
    size_t first = (size_t)task * gpu->batch_cores, count = min_u64(gpu->batch_cores, gpu->due_count - first);
    Core *cores[BATCH_CORES] = {0};
    for (size_t index = 0; index < count; index++)
        cores[index] = gpu->cores[gpu->due_cores[first + index]];
    cores_begin_window(cores, count, gpu->workers[thread], gpu->end);
    for (size_t index = 0; index < count; index++)
        gpu->next_events[first + index] = core_run(cores[index], gpu->workers[thread], gpu->start, gpu->end);
}

/* Values and time are independent, so the commit is one more task beside the partitions. */
static void run_memory(void *context, unsigned thread, unsigned task)
{
    Gpu *gpu = context;
    if (task == 0)
        store_logs_commit(gpu->logs.items, gpu->logs.count);
    else
        memory_run_partition(gpu->memory, &gpu->workers[thread]->memory, gpu->due_partitions[task - 1],
                             gpu->end);
}

static void run_phase(Gpu *gpu, TaskFn function, unsigned tasks)
{
    if (gpu->threads > 1 && tasks > 1 && !gpu->is_light)
        thread_pool_run(gpu->pool, function, gpu, tasks);
    else
        for (unsigned task = 0; task < tasks; task++)
            function(gpu, 0, task);
}

static void note_fault(Gpu *gpu, const Fault *fault)
{
    if (fault->kind && (!gpu->engine.fault.kind || fault->cycle < gpu->engine.fault.cycle))
        gpu->engine.fault = *fault;
}

static void collect_mail(Gpu *gpu, StoreLog *log)
{
    LIST_EACH(message, log->messages) {
        size_t order = gpu->mail.count;
        LIST_PUSH(gpu->mail, (Mail){*message, order});
    }
    log->messages.count = 0;
}

static void run_cores(Gpu *gpu, const Cycle *replies)
{
    unsigned due = 0;
    for (unsigned core = 0; core < gpu->config->core_count; core++) {
        gpu->due_cores[due] = (uint16_t)core;
        due += min_u64(gpu->core_events[core], replies[core]) < gpu->end;
    }
    for (unsigned index = 0; index < gpu->threads; index++)
        gpu->workers[index]->is_cold = due > CACHED_CORES;
    gpu->due_count = due;
    gpu->batch_cores =
        (unsigned)max_u64(min_u64(due / max_u64(4 * (uint64_t)gpu->threads, 1), BATCH_CORES), 1);
    run_phase(gpu, run_batch, (unsigned)divide_up(due, gpu->batch_cores));

    gpu->logs.count = 0;
    for (unsigned task = 0; task < due; task++) {
        Core *core = gpu->cores[gpu->due_cores[task]];
        gpu->core_events[gpu->due_cores[task]] = gpu->next_events[task];
        if (!store_log_is_empty(core_store_log(core)))
            LIST_PUSH(gpu->logs, core_store_log(core));
        collect_mail(gpu, core_store_log(core));
        note_fault(gpu, core_fault(core));
    }
    uint64_t events = 0;
    for (unsigned index = 0; index < gpu->threads; index++) {
        events += gpu->workers[index]->events;
        gpu->workers[index]->events = 0;
    }
    gpu->is_light = events < LIGHT_WINDOW_EVENTS;
}

static int compare_mail(const void *left, const void *right)
{
    const Mail *a = left, *b = right;
    if (a->message->sent != b->message->sent)
        return a->message->sent < b->message->sent ? -1 : 1;
    return a->order < b->order ? -1 : 1;
}

static void wake_members(Gpu *gpu, const Cluster *cluster, unsigned size, Cycle at)
{
    for (unsigned rank = 0; rank < size; rank++) {
        unsigned core = cluster->members[rank].core;
        if (cluster->members[rank].exited == NEVER && cluster->members[rank].group->released) {
            core_wake_group(gpu->cores[core], cluster->members[rank].group, at);
            gpu->core_events[core] = min_u64(gpu->core_events[core], gpu->end);
        }
    }
}

/* Does what work-groups have sent to others of their clusters. */
static void deliver_mail(Gpu *gpu)
{
    if (!gpu->mail.count)
        return;
    qsort(gpu->mail.items, gpu->mail.count, sizeof(Mail), compare_mail);
    Exec *x = &gpu->workers[0]->x;
    x->log = NULL;
    x->fault = &gpu->mail_fault;
    LIST_EACH(mail, gpu->mail) {
        ClusterMessage *message = mail->message;
        x->now = max_u64(message->sent + gpu->config->cluster_latency, gpu->end);
        x->tally = message->sender.launch->tallies[0];
        cluster_deliver(x, message);
        wake_members(gpu, message->cluster, message->sender.launch->cluster_groups, x->now);
        free(message);
    }
    gpu->mail.count = 0;
    note_fault(gpu, &gpu->mail_fault);
}

static int compare_events(const void *left, const void *right)
{
    const GroupEvent *a = left, *b = right;
    if (a->cycle != b->cycle)
        return a->cycle < b->cycle ? -1 : 1;
    if (a->core != b->core)
        return a->core - b->core;
    return a->account != b->account ? a->account - b->account : a->number < b->number ? -1 : 1;
}

static void refill_cores(Gpu *gpu)
{
    gpu->left.count = 0;
    for (unsigned index = 0; index < gpu->threads; index++) {
        LIST_EACH(event, gpu->workers[index]->left)
            LIST_PUSH(gpu->left, *event);
        gpu->workers[index]->left.count = 0;
    }
    if (!gpu->left.count)
        return;
    qsort(gpu->left.items, gpu->left.count, sizeof(GroupEvent), compare_events);
    LIST_EACH(event, gpu->left) {
        Launch *launch = gpu->launches[event->account];
        launch->groups_finished += event->has_ended;
        launch->end = max_u64(launch->end, event->cycle + 1);
    }
    dispatcher_refill(&gpu->dispatcher, gpu->left.items, gpu->left.count, gpu->end);
}

/* A kernel ends at its last event, not at a window's end. */
static void finish_launches(Gpu *gpu)
{
    for (unsigned account = 0; account < gpu->accounts_used; account++) {
        Launch *launch = gpu->launches[account];
        if (!launch || launch->groups_finished < launch->group_count)
            continue;
        int64_t in_flight = 0;
        for (unsigned index = 0; index < gpu->threads; index++) {
            in_flight += gpu->workers[index]->progress[account].requests_in_flight;
            launch->end = max_u64(launch->end, gpu->workers[index]->progress[account].last_event + 1);
        }
        if (!in_flight) {
            launch->state = LAUNCH_FINISHED;
            if (launch->timeline)
                timeline_advance(launch, launch->end);
            set_account(gpu, account, NULL);
        }
    }
    while (gpu->accounts_used && !gpu->launches[gpu->accounts_used - 1])
        gpu->accounts_used--;
}

static void advance_timelines(const Gpu *gpu, Cycle now)
{
    for (unsigned account = 0; account < gpu->accounts_used; account++)
        if (gpu->launches[account] && gpu->launches[account]->timeline)
            timeline_advance(gpu->launches[account], now);
}

static void check_plugins(const Gpu *gpu)
{
    plugins_stop_if_failed(gpu->config->plugins, (const Launch *const *)gpu->launches, gpu->accounts_used,
                           gpu->engine.now);
}

static EngineStatus advance(Engine *engine, Cycle until)
{
    Gpu *gpu = (Gpu *)engine;
    const Cycle *replies = memory_reply_times(gpu->memory);
    Cycle next = min_u64(dispatcher_next_launch(&gpu->dispatcher), memory_next_work(gpu->memory));
    for (unsigned core = 0; core < gpu->config->core_count; core++)
        next = min_u64(next, min_u64(gpu->core_events[core], replies[core]));
    if (next == NEVER)
        return ENGINE_STUCK;
    if (next >= until && until > engine->now) {
        engine->now = until;
        return ENGINE_RAN;
    }

    gpu->start = max_u64(next, engine->now);
    gpu->end = engine->now = gpu->start + config_window(gpu->config);
    advance_timelines(gpu, gpu->start);
    dispatcher_admit(&gpu->dispatcher, gpu->end);
    run_cores(gpu, replies);
    run_phase(gpu, run_memory, 1 + memory_due_partitions(gpu->memory, gpu->end, gpu->due_partitions));
    deliver_mail(gpu);
    refill_cores(gpu);
    check_plugins(gpu);
    finish_launches(gpu);
    return engine->fault.kind ? ENGINE_FAULTED : ENGINE_RAN;
}

static void resume(Engine *engine, const Launch *launch)
{
    Gpu *gpu = (Gpu *)engine;
    for (unsigned core = 0; core < gpu->config->core_count; core++)
        if (core_resume_launch(gpu->cores[core], launch))
            gpu->core_events[core] = min_u64(gpu->core_events[core], engine->now);
}

static void note_write(Engine *engine, Address model_address, uint64_t size)
{
    memory_note_write(((Gpu *)engine)->memory, model_address, size);
    check_plugins((Gpu *)engine);
}

static void describe_stuck(Engine *engine, FILE *out)
{
    Gpu *gpu = (Gpu *)engine;
    StuckReport report = {.out = out};
    for (unsigned core = 0; core < gpu->config->core_count; core++)
        core_describe_stuck(gpu->cores[core], &report);
    stuck_report_end(&report);
}

static void destroy(Engine *engine)
{
    Gpu *gpu = (Gpu *)engine;
    thread_pool_destroy(gpu->pool);
    for (unsigned core = 0; core < gpu->config->core_count; core++)
        core_destroy(gpu->cores[core]);
    for (unsigned index = 0; index < gpu->threads; index++) {
        free(gpu->workers[index]->left.items);
        free(gpu->workers[index]);
    }
    dispatcher_free(&gpu->dispatcher);
    memory_destroy(gpu->memory);
    huge_pool_destroy(gpu->huge_pool);
    void *arrays[] = {gpu->cores,          gpu->core_events, gpu->next_events,       gpu->due_cores,
                      gpu->due_partitions, gpu->workers,     gpu->unclaimed,         gpu->logs.items,
                      gpu->left.items,     gpu->mail.items,  gpu->mail_fault.message};
    for (size_t index = 0; index < COUNT_OF(arrays); index++)
        free(arrays[index]);
    free(gpu);
}

void timed_engine_warm(Engine *engine, Warmth *warmth)
{
    warmth_apply(warmth, ((Gpu *)engine)->memory, ((Gpu *)engine)->cores);
}

Engine *timed_engine_create(const Config *config, const AddressSpace *memory, unsigned threads)
{
    Gpu *gpu = allocate(1, sizeof *gpu);
    HugePool *huge_pool = huge_pool_create();
    *gpu = (Gpu){
        .engine = {.start = start,
                   .advance = advance,
                   .resume = resume,
                   .note_write = note_write,
                   .describe_stuck = describe_stuck,
                   .destroy = destroy},
        .config = config,
        .address_space = memory,
        .huge_pool = huge_pool,
        .memory = memory_create(config, threads, huge_pool),
        .cores = allocate(config->core_count, sizeof(Core *)),
        .core_events = allocate(config->core_count, sizeof(Cycle)),
        .next_events = allocate(config->core_count, sizeof(Cycle)),
        .due_cores = allocate(config->core_count, sizeof(uint16_t)),
        .due_partitions = allocate(config->dram_channels, sizeof(uint16_t)),
        .pool = thread_pool_create(threads),
        .threads = threads,
        .workers = allocate(threads, sizeof(Worker *)),
        .unclaimed = allocate(threads, sizeof(Counters)),
    };
    const CoreModel *model = config_isa(config) == ISA_EVERGREEN ? &clause_model : &subcore_model;
    for (unsigned core = 0; core < config->core_count; core++) {
        gpu->cores[core] = core_create(model, config, core, gpu->memory, huge_pool);
        gpu->core_events[core] = NEVER;
    }
    for (unsigned index = 0; index < threads; index++) {
        gpu->workers[index] = allocate_aligned(sizeof(Worker));
        gpu->workers[index]->memory.index = index;
        gpu->workers[index]->x.lanes = (unsigned)config->core_warp_size;
    }
    for (unsigned account = 0; account < MAX_ACCOUNTS; account++)
        set_account(gpu, account, NULL);
    dispatcher_init(&gpu->dispatcher, config, gpu->cores, gpu->core_events);
    return &gpu->engine;
}
