/* What the timed launches of each kernel have taught, and when to time another. */
#pragma once

#include "device/sampling/signature.h"

typedef struct {
    const Kernel *kernel;
    const Module *module;
    LIST(struct Kind *) kinds;  /* of launches that are alike; the latest used is last */
    uint64_t most_instructions; /* of its timed launches; 0 before the first */
    unsigned last_gap;          /* between samples, of the last kind to be timed again */
    bool is_always_timed, has_put_off_a_sample;
} KernelSamples;

typedef struct {
    struct htab *kernels;
} Estimates;

void estimates_init(Estimates *estimates);
void estimates_free(Estimates *estimates);
void estimates_forget(Estimates *estimates, const Module *module);

KernelSamples *samples_of(Estimates *estimates, const Kernel *kernel);

typedef enum { KIND_UNKNOWN, KIND_DUE /* to be timed again */, KIND_ESTIMATED } KindState;

KindState samples_estimate(KernelSamples *samples, const Signature *signature, Cycle *cycles,
                           Counters *counters);

/* A launch with this signature has been timed, with the GPU to itself. */
void samples_add(KernelSamples *samples, const Signature *signature, const Launch *launch);
