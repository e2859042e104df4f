/* A kind of launch keeps moving averages of its samples, and is timed again the sooner the more they differ.
 * Only additions, multiplications and divisions are used, so that every host gives the same estimates. */
#include "device/sampling/estimates.h"

#include <libiberty/hashtab.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_KINDS = 256, AVERAGED_SAMPLES = 4, GAP_GROWTH = 8, MAX_GAP = 256, MOST_LEEWAY = 2 };

/* Samples that vary by this share are MAX_GAP launches apart. The gap falls with the variance, which keeps
 * the error of the sum about the same. */
static const double STEADY_DEVIATION = 0.015;

/* A sample that is unlike every kind, but within this distance of one that would have estimated it with this
 * error, widens that kind. */
static const double WIDENING_DISTANCE = 10, WIDENING_ERROR = 0.03;

/* A kind starts as if it had had a sample with this much more work, which showed its neighbour's slope. */
static const double PRIOR_GROWTH = 0.03;

typedef struct Kind {
    Span span; /* the figures are scaled to its first signature */
    unsigned samples, gap, since_sample;
    double cycles, variance;                /* the second is relative */
    double growth_squares, growth_products; /* the sums from which time is fitted to work */
    double leeway; /* the more of its time is the launch's fixed cost, the less its counts matter */
    double counters[COUNTER_COUNT];
} Kind;

static void kind_free(Kind *kind)
{
    free(kind->span.first.executions);
    free(kind);
}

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
        kind_free(*kind);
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

/* The nearest within `*distance`, which it sets; or NULL. */
static Kind *use_kind(KernelSamples *samples, const Signature *signature, double *distance)
{
    Kind **nearest = NULL;
    for (size_t index = samples->kinds.count; index-- > 0 && *distance > 0;) {
        const Kind *kind = samples->kinds.items[index];
        double own = span_distance(&kind->span, signature, *distance * kind->leeway) / kind->leeway;
        if (own < *distance) {
            *distance = own;
            nearest = &samples->kinds.items[index];
        }
    }
    if (!nearest)
        return NULL;
    Kind *kind = take_out(samples, nearest);
    return samples->kinds.items[samples->kinds.count++] = kind;
}

/* In work, as a share of the kind's own. */
static double growth_of(const Kind *kind, const Signature *signature)
{
    return (double)signature->counts[COUNT_WARP_INSTRUCTIONS] /
               (double)max_u64(kind->span.first.counts[COUNT_WARP_INSTRUCTIONS], 1) -
           1;
}

/* Time grows with the work, and at most in proportion. */
static double within_reason(double slope) { return fmin(fmax(slope, 0), 1); }

static double scale_of(const Kind *kind, const Signature *signature)
{
    return 1 + growth_of(kind, signature) * within_reason(kind->growth_products / kind->growth_squares);
}

KindState samples_estimate(KernelSamples *samples, const Signature *signature, Cycle *cycles,
                           Counters *counters)
{
    Kind *kind = use_kind(samples, signature, &(double){1});
    if (!kind || ++kind->since_sample >= kind->gap)
        return kind ? KIND_DUE : KIND_UNKNOWN;
    double scale = scale_of(kind, signature);
    *cycles = max_u64((Cycle)llround(kind->cycles * scale), 1);
    for (size_t i = 0; i < COUNTER_COUNT; i++)
        counters->values[i] = (uint64_t)(int64_t)(kind->counters[i] * scale + 0.5); // NOLINT(*-roundings)
    return KIND_ESTIMATED;
}

/* `neighbour` may be NULL. */
static Kind *add_kind(KernelSamples *samples, const Signature *signature, double cycles,
                      const Kind *neighbour)
{
    Kind *kind = allocate(1, sizeof *kind);
    span_init(&kind->span, signature);
    double growth = neighbour ? growth_of(kind, &neighbour->span.first) : 0;
    double slope =
        neighbour && fabs(growth) >= PRIOR_GROWTH ? (neighbour->cycles / cycles - 1) / growth : 0.5;
    kind->growth_squares = PRIOR_GROWTH * PRIOR_GROWTH;
    kind->growth_products = kind->growth_squares * within_reason(slope);
    kind->gap = (unsigned)max_u64(samples->last_gap / GAP_GROWTH, 1);
    if (samples->kinds.count == MAX_KINDS)
        kind_free(take_out(samples, samples->kinds.items));
    LIST_PUSH(samples->kinds, kind);
    return kind;
}

static double error_of(const Kind *kind, const Signature *signature, double cycles)
{
    return cycles / (kind->cycles * scale_of(kind, signature)) - 1;
}

static Kind *kind_of_sample(KernelSamples *samples, const Signature *signature, double cycles)
{
    double distance = INFINITY;
    Kind *nearest = use_kind(samples, signature, &distance);
    if (distance <= WIDENING_DISTANCE && fabs(error_of(nearest, signature, cycles)) <= WIDENING_ERROR)
        span_widen(&nearest->span, signature);
    else if (distance >= 1)
        return add_kind(samples, signature, cycles, nearest);
    return nearest;
}

static unsigned next_gap(const Kind *kind)
{
    double steady = STEADY_DEVIATION * STEADY_DEVIATION;
    unsigned allowed = (unsigned)(MAX_GAP * steady / fmax(kind->variance, steady));
    return (unsigned)max_u64(min_u64(allowed, (uint64_t)kind->gap * GAP_GROWTH), 1);
}

void samples_add(KernelSamples *samples, const Signature *signature, const Launch *launch)
{
    double cycles = (double)(launch->end - launch->start);
    Kind *kind = kind_of_sample(samples, signature, cycles);
    if (kind->samples) {
        double growth = growth_of(kind, signature);
        kind->growth_squares += growth * growth;
        kind->growth_products += growth * (cycles / kind->cycles - 1);
        /* Two samples are apart by the square root of two times the deviation. */
        double error = error_of(kind, signature, cycles);
        kind->variance +=
            (error * error / 2 - kind->variance) / (double)min_u64(kind->samples, AVERAGED_SAMPLES);
    }
    /* The second replaces the first, which may have come while the caches were still filling. */
    double weight = 1 / (double)min_u64(max_u64(kind->samples++, 1), AVERAGED_SAMPLES);
    double scale = scale_of(kind, signature);
    kind->cycles += weight * (cycles / scale - kind->cycles);
    for (size_t i = 0; i < COUNTER_COUNT; i++) {
        uint64_t count = 0;
        for (unsigned thread = 0; thread < launch->tally_count; thread++)
            count += launch->tallies[thread]->counters.values[i];
        kind->counters[i] += weight * ((double)count / scale - kind->counters[i]);
    }
    double fixed = (double)launch->config->dispatch_launch_latency;
    kind->leeway = kind->cycles / fmax(kind->cycles - fixed, kind->cycles / MOST_LEEWAY);
    kind->gap = next_gap(kind);
    kind->since_sample = 0;
    if (kind->samples > 1)
        samples->last_gap = kind->gap;
}
