#include "device/sampling/sampler.h"

#include <stdlib.h>
#include <string.h>

#include "device/internal.h"
#include "device/sampling/estimates.h"
#include "exec/journal.h"

/* A trial that runs longer than this, and than some times the kernel's longest timed launch, may be waiting
 * for something that cannot happen before it ends. */
#define PATIENCE_INSTRUCTIONS ((uint64_t)1 << 26)
enum { PATIENCE_FACTOR = 4 };

/* Warming leaves a full L2 only roughly right. So a sample that then evicts from it is put off, and launches
 * are timed until its kernel comes again, if that is within this many. */
enum { SETTLING_LAUNCHES = 8 };

#define MAX_JOURNAL_BYTES GIB

struct Sampler {
    Device *device;
    Warmth *warmth;
    Estimates estimates;
    RecentLines recent;

    Engine *engine; /* NULL after a trial that did not finish */
    Launch trial;   /* a copy, which is pending between trials */
    Journal journal;
    Recorder recorder;
    History lines;

    const Launch *sample; /* that is being timed, and has this signature */
    Signature signature;
    bool is_due, follows_estimate;
    unsigned settling; /* launches that are still to be timed */
    KernelSamples *last_estimated;
    Cycle estimated_until;
};

Sampler *sampler_create(Device *device, Warmth *warmth)
{
    Sampler *sampler = allocate(1, sizeof *sampler);
    sampler->device = device;
    sampler->warmth = warmth;
    estimates_init(&sampler->estimates);
    recent_lines_init(&sampler->recent, device_config(device));
    history_init(&sampler->lines, device_config(device));
    recorder_init(&sampler->recorder, device_config(device), &sampler->lines);
    return sampler;
}

/* This ends the signature too, which borrows from the trial. */
static void discard_trial(Sampler *sampler)
{
    if (sampler->trial.state == LAUNCH_RUNNING) {
        sampler->engine->destroy(sampler->engine);
        sampler->engine = NULL;
    }
    journal_undo(&sampler->journal);
    launch_release(&sampler->trial);
    sampler->trial.state = LAUNCH_PENDING;
    sampler->sample = NULL;
}

void sampler_destroy(Sampler *sampler)
{
    discard_trial(sampler);
    if (sampler->engine)
        sampler->engine->destroy(sampler->engine);
    estimates_free(&sampler->estimates);
    recorder_free(&sampler->recorder);
    history_free(&sampler->lines);
    free(sampler->recent.lines);
    free(sampler->journal.words.items);
    free(sampler);
}

static void begin_trial(Sampler *sampler, const Launch *launch, Cycle at)
{
    const Config *config = device_config(sampler->device);
    if (!sampler->engine)
        sampler->engine = functional_engine_create(config, sampler->device->memory);
    recorder_flush(&sampler->recorder);
    history_clear(&sampler->lines);
    sampler->recorder.counts = (AccessCounts){0};
    sampler->trial = *launch;
    sampler->trial.witness = &sampler->recorder.witness;
    sampler->trial.journal = &sampler->journal;
    sampler->trial.is_profiled = false;
    sampler->engine->now = at;
    sampler->engine->start(sampler->engine, &sampler->trial, at);
}

static bool is_hopeless(const Sampler *sampler, const KernelSamples *samples)
{
    uint64_t patience = max_u64(PATIENCE_INSTRUCTIONS, PATIENCE_FACTOR * samples->most_instructions);
    return launch_warp_instructions(&sampler->trial) > patience ||
           sampler->journal.words.count > MAX_JOURNAL_BYTES / sizeof(uint64_t);
}

/* A launch that reaches a limit is timed, so that it stops there. */
static bool is_within_limits(const Sampler *sampler, Cycle cycles)
{
    const Device *device = sampler->device;
    return device->past_cycles + cycles <= device->options.max_cycles &&
           device->past_instructions + launch_warp_instructions(&sampler->trial) <=
               device->options.max_instructions;
}

static void accept_trial(Sampler *sampler, Launch *launch, Cycle cycles, const Counters *counters)
{
    *launch = sampler->trial;
    sampler->trial = (Launch){0};
    launch->timing = TIMING_ESTIMATED;
    launch->end = sampler->estimated_until = launch->start + cycles;
    launch->tallies[0]->counters = *counters;
    journal_clear(&sampler->journal);
    history_append(&sampler->warmth->data, &sampler->lines);
    warmth_add_code(sampler->warmth, launch);
}

static TrialOutcome judge_trial(Sampler *sampler, KernelSamples *samples, Launch *launch)
{
    recorder_flush(&sampler->recorder);
    sampler->signature = signature_of(&sampler->trial, &sampler->recorder, &sampler->recent);
    Cycle cycles;
    Counters counters;
    KindState state = samples_estimate(samples, &sampler->signature, &cycles, &counters);
    sampler->is_due = state == KIND_DUE;
    if (state == KIND_ESTIMATED && !sampler->settling && is_within_limits(sampler, cycles)) {
        sampler->follows_estimate = true;
        accept_trial(sampler, launch, cycles, &counters);
        sampler->last_estimated = samples;
        return TRIAL_ESTIMATED;
    }
    journal_undo(&sampler->journal);
    sampler->sample = launch;
    return TRIAL_UNDONE;
}

TrialOutcome sampler_try(Sampler *sampler, Launch *launch, Cycle at)
{
    KernelSamples *samples = samples_of(&sampler->estimates, launch->kernel);
    if (sampler->trial.state == LAUNCH_PENDING) {
        if (samples->is_always_timed || !kernel_can_be_tried(sampler->device))
            return TRIAL_UNDONE;
        begin_trial(sampler, launch, at);
    }
    EngineStatus status = sampler->engine->advance(sampler->engine, NEVER);
    if (status == ENGINE_RAN && !sampler->journal.is_refused) {
        if (sampler->trial.state == LAUNCH_FINISHED)
            return judge_trial(sampler, samples, launch);
        if (is_within_limits(sampler, 0) && !is_hopeless(sampler, samples))
            return TRIAL_GOES_ON;
        samples->is_always_timed = samples->most_instructions > 0;
    }
    sampler->trial.state = LAUNCH_RUNNING; /* the engine may have faulted in the last stretch */
    discard_trial(sampler);
    return TRIAL_UNDONE;
}

void sampler_note_start(Sampler *sampler, Cycle at)
{
    discard_trial(sampler);
    /* The host has started it beside one that seemed to be alone, and will probably do so again. */
    if (at < sampler->estimated_until && sampler->last_estimated)
        sampler->last_estimated->is_always_timed = true;
}

static bool has_evicted(const Launch *launch)
{
    for (unsigned thread = 0; thread < launch->tally_count; thread++)
        if (launch->tallies[thread]->counters.l2_writebacks)
            return true;
    return false;
}

static void take_sample(Sampler *sampler, KernelSamples *samples, const Launch *finished)
{
    if (samples->has_put_off_a_sample) {
        samples->has_put_off_a_sample = false;
        sampler->settling = 0;
    } else if (sampler->is_due && sampler->follows_estimate && has_evicted(finished)) {
        samples->has_put_off_a_sample = true;
        sampler->settling = SETTLING_LAUNCHES;
        return;
    }
    samples_add(samples, &sampler->signature, finished);
}

/* A kernel's first launch finds no instruction in any cache, so it is like no other. */
void sampler_note_timed(Sampler *sampler, const Launch *finished)
{
    KernelSamples *samples = samples_of(&sampler->estimates, finished->kernel);
    sampler->settling -= sampler->settling > 0;
    if (finished == sampler->sample && samples->most_instructions)
        take_sample(sampler, samples, finished);
    sampler->follows_estimate = false;
    samples->most_instructions = max_u64(samples->most_instructions, launch_warp_instructions(finished));
    discard_trial(sampler);
}

void sampler_note_transfer(Sampler *sampler, Address model_address, uint64_t size)
{
    recent_lines_add_transfer(&sampler->recent, model_address, size);
}

void sampler_forget(Sampler *sampler, const Module *module)
{
    if (sampler->last_estimated && sampler->last_estimated->module == module)
        sampler->last_estimated = NULL;
    estimates_forget(&sampler->estimates, module);
}
