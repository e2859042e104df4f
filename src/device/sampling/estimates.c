/* A kind of launch keeps moving averages of its samples, and is timed again the sooner the more they differ.
 * Only additions, multiplications and divisions are used, so that every host gives the same estimates. */
#include "device/sampling/estimates.h"

#include <libiberty/hashtab.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_KINDS = 256, AVERAGED_SAMPLES = 4, GAP_GROWTH = 8, MAX_GAP = 256 };

/* Samples that vary by this share are MAX_GAP launches apart. The gap falls with the variance, which keeps
 * the error of the sum about the same. */
static const double STEADY_DEVIATION = 0.01;

typedef struct Kind {
    Signature signature; /* of its first sample, to which the figures are scaled */
    unsigned samples, gap, since_sample;
    double cycles, variance; /* the second is relative */
    double counters[COUNTER_COUNT];
    uint64_t executions[];
} Kind;

static hashval_t samples_hash(const void *samples)
{
    return htab_hash_pointer(((const KernelSamples *)samples)->kernel);
}

static int samples_are_of(const void *samples, const void *kernel)
{
    return ((const KernelSamples *)samples)->kernel == kernel;
}

static void samples_free(void *entry)
{
    KernelSamples *samples = entry;
    LIST_EACH(kind, samples->kinds)
        free(*kind);
    free(samples->kinds.items);
    free(samples);
}

void estimates_init(Estimates *estimates)
{
    estimates->kernels = htab_create(16, samples_hash, samples_are_of, samples_free);
}

void estimates_free(Estimates *estimates) { htab_delete(estimates->kernels); }

typedef struct {
    Estimates *estimates;
    const Module *module;
} Unloading;

static int forget_if_unloaded(void **slot, void *context)
{
    const Unloading *unloading = context;
    if (((KernelSamples *)*slot)->module == unloading->module)
        htab_clear_slot(unloading->estimates->kernels, slot);
    return true;
}

void estimates_forget(Estimates *estimates, const Module *module)
{
    htab_traverse_noresize(estimates->kernels, forget_if_unloaded, &(Unloading){estimates, module});
}

KernelSamples *samples_of(Estimates *estimates, const Kernel *kernel)
{
    void **slot = htab_find_slot_with_hash(estimates->kernels, kernel, htab_hash_pointer(kernel), INSERT);
    if (!*slot) {
        KernelSamples *samples = *slot = allocate(1, sizeof *samples);
        *samples = (KernelSamples){.kernel = kernel, .module = kernel->module};
    }
    return *slot;
}

static Kind *take_out(KernelSamples *samples, Kind **place)
{
    Kind *kind = *place;
    memmove(place, place + 1,
            (size_t)(samples->kinds.items + --samples->kinds.count - place) * sizeof(Kind *));
    return kind;
}

/* The nearest that is alike, or NULL. */
static Kind *use_kind(KernelSamples *samples, const Signature *signature)
{
    Kind **nearest = NULL;
    double least = 1;
    for (size_t index = samples->kinds.count; index-- > 0 && least > 0;) {
        double distance = signature_distance(&samples->kinds.items[index]->signature, signature);
        if (distance < least) {
            least = distance;
            nearest = &samples->kinds.items[index];
        }
    }
    if (!nearest)
        return NULL;
    Kind *kind = take_out(samples, nearest);
    return samples->kinds.items[samples->kinds.count++] = kind;
}

static double growth(const Kind *kind, const Signature *other)
{
    return (double)other->warp_instructions / (double)max_u64(kind->signature.warp_instructions, 1) - 1;
}

/* How much longer than the kind's own a launch takes. Time follows the instructions as far as it does towards
 * the nearest other kind, and at most in proportion. */
static double scale_of(const KernelSamples *samples, const Kind *kind, const Signature *signature)
{
    static const double LEAST_BASIS = 0.03;
    double wanted = growth(kind, signature), share = 0.5, least = INFINITY;
    if (wanted == 0)
        return 1;
    LIST_EACH(other, samples->kinds) {
        double basis = growth(kind, &(*other)->signature);
        double distance =
            fabs(basis) < LEAST_BASIS ? INFINITY : signature_distance(&(*other)->signature, signature);
        if (distance < least) {
            least = distance;
            share = ((*other)->cycles / kind->cycles - 1) / basis;
        }
    }
    return 1 + wanted * fmin(fmax(share, 0), 1);
}

bool samples_estimate(KernelSamples *samples, const Signature *signature, Cycle *cycles, Counters *counters)
{
    Kind *kind = use_kind(samples, signature);
    if (!kind || ++kind->since_sample >= kind->gap)
        return false;
    double scale = scale_of(samples, kind, signature);
    *cycles = max_u64((Cycle)llround(kind->cycles * scale), 1);
    for (size_t i = 0; i < COUNTER_COUNT; i++)
        counters->values[i] = (uint64_t)(int64_t)(kind->counters[i] * scale + 0.5); // NOLINT(*-roundings)
    return true;
}

static Kind *add_kind(KernelSamples *samples, const Signature *signature)
{
    if (samples->kinds.count == MAX_KINDS)
        free(take_out(samples, samples->kinds.items));
    size_t bytes = signature->code_count * sizeof *signature->executions;
    Kind *kind = allocate(1, sizeof *kind + bytes);
    kind->signature = *signature;
    kind->signature.executions = memcpy(kind->executions, signature->executions, bytes);
    kind->gap = 1;
    LIST_PUSH(samples->kinds, kind);
    return kind;
}

static unsigned next_gap(const Kind *kind)
{
    double steady = STEADY_DEVIATION * STEADY_DEVIATION;
    unsigned allowed = (unsigned)(MAX_GAP * steady / fmax(kind->variance, steady));
    return (unsigned)max_u64(min_u64(allowed, (uint64_t)kind->gap * GAP_GROWTH), 1);
}

void samples_add(KernelSamples *samples, const Signature *signature, const Launch *launch)
{
    Kind *kind = use_kind(samples, signature) ?: add_kind(samples, signature);
    double scale = scale_of(samples, kind, signature), cycles = (double)(launch->end - launch->start) / scale;
    if (kind->samples) {
        /* Two samples are apart by the square root of two times the deviation. */
        double error = cycles / kind->cycles - 1;
        kind->variance +=
            (error * error / 2 - kind->variance) / (double)min_u64(kind->samples, AVERAGED_SAMPLES);
    }
    double weight = 1 / (double)min_u64(++kind->samples, AVERAGED_SAMPLES);
    kind->cycles += weight * (cycles - kind->cycles);
    for (size_t i = 0; i < COUNTER_COUNT; i++) {
        uint64_t count = 0;
        for (unsigned thread = 0; thread < launch->tally_count; thread++)
            count += launch->tallies[thread]->counters.values[i];
        kind->counters[i] += weight * ((double)count / scale - kind->counters[i]);
    }
    kind->gap = next_gap(kind);
    kind->since_sample = 0;
}
