/* A timed and a functional engine share one timeline, and whichever is behind runs next. So launches of both
 * can wait for each other. What the timed one misses is kept as warmth, and reaches its caches before its
 * next launch. */
#include "device/sampling/mixed_engine.h"

#include <stdlib.h>

#include "device/internal.h"
#include "device/sampling/sampler.h"
#include "timing/gpu.h"
#include "timing/warming/recorder.h"

typedef struct {
    Engine *engine;
    LIST(Launch *) launches;
    bool is_stuck;
} Half;

typedef struct {
    Engine engine;
    Device *device;
    Half timed, untimed;
    Warmth warmth;
    Recorder recorder; /* of the untimed launches */

    Sampler *sampler;  /* NULL without --sample */
    Launch *candidate; /* which is the only launch, and has not started */
    Cycle candidate_at;
} Mixed;

static void start_in(Mixed *self, Half *half, Launch *launch, Cycle at)
{
    if (half == &self->timed && !warmth_is_empty(&self->warmth))
        timed_engine_warm(half->engine, &self->warmth);
    LIST_PUSH(half->launches, launch);
    half->is_stuck = false;
    half->engine->start(half->engine, launch, at);
    if (self->timed.launches.count && self->untimed.launches.count)
        device_report(
            self->device, STOP_FINISHED,
            "warning: a timed launch overlaps one that --time-kernels leaves out, which does not slow "
            "it down; choose both to time them together");
}

static void time_candidate(Mixed *self)
{
    Launch *launch = self->candidate;
    self->candidate = NULL;
    start_in(self, &self->timed, launch, self->candidate_at);
}

static void start(Engine *engine, Launch *launch, Cycle at)
{
    Mixed *self = (Mixed *)engine;
    if (self->sampler)
        sampler_note_start(self->sampler, at);
    if (self->candidate)
        time_candidate(self);
    bool is_idle = !self->timed.launches.count && !self->untimed.launches.count;
    if (is_idle)
        engine->now = max_u64(engine->now, self->device->now);
    if (launch->timing == TIMING_UNTIMED) {
        launch->witness = launch->number < self->device->warms_before ? &self->recorder.witness : NULL;
        start_in(self, &self->untimed, launch, at);
    } else if (self->sampler && is_idle) {
        self->candidate = launch;
        self->candidate_at = at;
    } else {
        start_in(self, &self->timed, launch, at);
    }
}

static void note_warming(Mixed *self, const Launch *finished)
{
    recorder_flush(&self->recorder);
    warmth_add_code(&self->warmth, finished);
}

static void remove_finished(Mixed *self, Half *half)
{
    size_t kept = 0;
    LIST_EACH(launch, half->launches) {
        if ((*launch)->state != LAUNCH_FINISHED)
            half->launches.items[kept++] = *launch;
        else if ((*launch)->witness)
            note_warming(self, *launch);
        else if (half == &self->timed && self->sampler)
            sampler_note_timed(self->sampler, *launch);
    }
    half->launches.count = kept;
}

/* NEVER if it has nothing to do. */
static Cycle clock_of(const Half *half)
{
    return half->launches.count && !half->is_stuck ? half->engine->now : NEVER;
}

static EngineStatus advance_halves(Mixed *self, Cycle until)
{
    Engine *engine = &self->engine, *functional = self->untimed.engine;
    functional->now = max_u64(functional->now, engine->now);
    for (;;) {
        bool is_timed = clock_of(&self->timed) <= clock_of(&self->untimed);
        Half *half = is_timed ? &self->timed : &self->untimed,
             *other = is_timed ? &self->untimed : &self->timed;
        if (clock_of(half) == NEVER)
            return ENGINE_STUCK;
        EngineStatus status = half->engine->advance(half->engine, min_u64(until, clock_of(other) + 1));
        half->is_stuck = status == ENGINE_STUCK;
        if (half->is_stuck)
            continue;
        engine->now = max_u64(engine->now, min_u64(half->engine->now, clock_of(other)));
        engine->fault = half->engine->fault;
        remove_finished(self, half);
        return status;
    }
}

/* A trial takes no simulated time. */
static EngineStatus advance(Engine *engine, Cycle until)
{
    Mixed *self = (Mixed *)engine;
    if (!self->candidate)
        return advance_halves(self, until);
    TrialOutcome outcome = sampler_try(self->sampler, self->candidate, self->candidate_at);
    if (outcome == TRIAL_UNDONE)
        time_candidate(self);
    else if (outcome == TRIAL_ESTIMATED)
        self->candidate = NULL;
    return ENGINE_RAN;
}

static void resume(Engine *engine, const Launch *launch)
{
    Mixed *self = (Mixed *)engine;
    Half *half = launch->timing == TIMING_UNTIMED ? &self->untimed : &self->timed;
    if (half->is_stuck)
        half->engine->now = max_u64(half->engine->now, engine->now);
    half->is_stuck = false;
    half->engine->resume(half->engine, launch);
}

static void note_write(Engine *engine, Address model_address, uint64_t size)
{
    Mixed *self = (Mixed *)engine;
    if (self->sampler)
        sampler_note_transfer(self->sampler, model_address, size);
    if (self->timed.launches.count || warmth_is_empty(&self->warmth))
        self->timed.engine->note_write(self->timed.engine, model_address, size);
    else
        history_add_transfer(&self->warmth.data, model_address, size);
}

static void describe_stuck(Engine *engine, FILE *out)
{
    Mixed *self = (Mixed *)engine;
    self->timed.engine->describe_stuck(self->timed.engine, out);
    self->untimed.engine->describe_stuck(self->untimed.engine, out);
}

static void half_free(Half *half)
{
    half->engine->destroy(half->engine);
    free(half->launches.items);
}

static void destroy(Engine *engine)
{
    Mixed *self = (Mixed *)engine;
    half_free(&self->timed);
    half_free(&self->untimed);
    if (self->sampler)
        sampler_destroy(self->sampler);
    recorder_free(&self->recorder);
    warmth_free(&self->warmth);
    free(self);
}

void mixed_engine_forget(Engine *engine, const Module *module)
{
    Mixed *self = (Mixed *)engine;
    if (self->sampler)
        sampler_forget(self->sampler, module);
}

Engine *mixed_engine_create(Device *device, Engine *timed)
{
    const Config *config = device_config(device);
    Mixed *self = allocate(1, sizeof *self);
    *self = (Mixed){.engine = {.now = timed->now,
                               .start = start,
                               .advance = advance,
                               .resume = resume,
                               .note_write = note_write,
                               .describe_stuck = describe_stuck,
                               .destroy = destroy},
                    .device = device,
                    .timed.engine = timed,
                    .untimed.engine = functional_engine_create(config, device->memory)};
    warmth_init(&self->warmth, config);
    recorder_init(&self->recorder, config, &self->warmth.data);
    self->sampler = device->options.samples ? sampler_create(device, &self->warmth) : NULL;
    return &self->engine;
}
