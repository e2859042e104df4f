/* --sample. A launch is first tried without timing. If launches like it have been timed, the trial stands and
 * its time is estimated. Otherwise it is undone, and the launch is timed and becomes a sample. */
#pragma once

#include "device/work.h"
#include "timing/warming/warmth.h"

typedef struct Sampler Sampler;

typedef enum { TRIAL_GOES_ON, TRIAL_ESTIMATED, TRIAL_UNDONE } TrialOutcome;

/* Estimated launches are added to `warmth`. */
Sampler *sampler_create(Device *device, Warmth *warmth);
void sampler_destroy(Sampler *sampler);

/* Does a short stretch of the launch's trial. The launch stays pending unless it is estimated, which finishes
 * it. After TRIAL_UNDONE it must be timed next. */
TrialOutcome sampler_try(Sampler *sampler, Launch *launch, Cycle at);

/* Any launch is about to start at that cycle, which undoes a trial and spoils a sample. */
void sampler_note_start(Sampler *sampler, Cycle at);

void sampler_note_timed(Sampler *sampler, const Launch *finished);
void sampler_note_transfer(Sampler *sampler, Address model_address, uint64_t size);
void sampler_forget(Sampler *sampler, const Module *module);
