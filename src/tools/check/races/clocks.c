/* A Patricia tree with counted references. Its shape follows from its keys alone. */
#include "tools/check/races/clocks.h"

#include <stdlib.h>

struct Clock {
    ClockKey key;    /* of a branch, the bits above `branch` that all its keys have */
    ClockKey branch; /* the bit in which its sides differ; 0 for a leaf */
    Clock *sides[2];
    uint32_t references;
    Tick time; /* of a leaf */
};

static Clock *retain(Clock *clock)
{
    if (clock)
        clock->references++;
    return clock;
}

static void release(Clock *clock)
{
    if (!clock || --clock->references)
        return;
    release(clock->sides[0]);
    release(clock->sides[1]);
    free(clock);
}

static Clock *make(Clock value)
{
    Clock *clock = reallocate(NULL, 1, sizeof *clock);
    *clock = value;
    clock->references = 1;
    return clock;
}

static ClockKey above(ClockKey key, ClockKey branch) { return key & -(branch << 1); }

static bool has_sides(const Clock *clock, Clock *const sides[2])
{
    return clock->sides[0] == sides[0] && clock->sides[1] == sides[1];
}

/* Returns a new reference: to one of the two if that says it all, so that equal clocks come to be one. */
static Clock *joined(Clock *a, Clock *b)
{
    if (!a || !b || a == b)
        return retain(a ? a : b);
    if (a->branch < b->branch || (a->branch == b->branch && (uintptr_t)a > (uintptr_t)b))
        return joined(b, a);
    if (!a->branch && a->key == b->key)
        return retain(a->time >= b->time ? a : b);

    Clock *sides[2];
    if (!a->branch || above(b->key, a->branch) != a->key) {
        ClockKey branch = bit(highest_bit(a->key ^ b->key));
        bool side = a->key & branch;
        sides[side] = retain(a);
        sides[!side] = retain(b);
        return make((Clock){.key = above(a->key, branch), .branch = branch, .sides = {sides[0], sides[1]}});
    }
    for (unsigned side = 0; side < 2; side++) {
        Clock *part = a->branch == b->branch ? b->sides[side] : side == !!(b->key & a->branch) ? b : NULL;
        sides[side] = joined(a->sides[side], part);
    }
    Clock *same = has_sides(a, sides) ? a : has_sides(b, sides) ? b : NULL;
    if (!same)
        return make((Clock){.key = a->key, .branch = a->branch, .sides = {sides[0], sides[1]}});
    sides[0]->references--;
    sides[1]->references--;
    return retain(same);
}

Tick clock_at(const Clock *clock, ClockKey key)
{
    while (clock && clock->branch)
        clock = clock->sides[(key & clock->branch) != 0];
    return clock && clock->key == key ? clock->time : 0;
}

void clock_join(Clock **into, Clock *other)
{
    Clock *result = joined(*into, other);
    release(*into);
    *into = result;
}

void clock_raise(Clock **into, ClockKey key, Tick time)
{
    if (clock_at(*into, key) >= time)
        return;
    Clock *leaf = make((Clock){.key = key, .time = time});
    clock_join(into, leaf);
    release(leaf);
}

void clock_assign(Clock **into, Clock *other)
{
    retain(other);
    release(*into);
    *into = other;
}
