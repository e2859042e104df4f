/* The shared trees that serve as vector clocks, against plain arrays. */
#include "tools/check/races/clocks.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { CLOCKS = 6, KEYS = 48, STEPS = 20000 };

static unsigned random_below(uint64_t *seed, unsigned bound)
{
    *seed = *seed * 6364136223846793005 + 1442695040888963407;
    return (unsigned)(*seed >> 33) % bound;
}

static ClockKey key_numbered(unsigned number)
{
    uint32_t group = number / 3 * 0x0fedcba9U;
    return number % 3 == 0   ? group_key(group)
           : number % 3 == 1 ? agent_key(group, 63)
                             : thread_key(group, 63, number);
}

static void clocks_agree_with_arrays(void **state)
{
    Clock *clocks[CLOCKS] = {0};
    Tick times[CLOCKS][KEYS] = {0};
    uint64_t seed = 1;
    for (Tick step = 1; step < STEPS; step++) {
        unsigned to = random_below(&seed, CLOCKS), from = random_below(&seed, CLOCKS),
                 action = random_below(&seed, 16);
        if (action < 10) {
            unsigned key = random_below(&seed, KEYS);
            Tick time = random_below(&seed, step);
            clock_raise(&clocks[to], key_numbered(key), time);
            times[to][key] = (Tick)max_u64(times[to][key], time);
        } else if (action < 12) {
            clock_join(&clocks[to], clocks[from]);
            for (unsigned key = 0; key < KEYS; key++)
                times[to][key] = (Tick)max_u64(times[to][key], times[from][key]);
        } else {
            clock_assign(&clocks[to], action < 14 ? clocks[from] : NULL);
            for (unsigned key = 0; key < KEYS; key++)
                times[to][key] = action < 14 ? times[from][key] : 0;
        }
        for (unsigned clock = 0; clock < CLOCKS; clock++)
            for (unsigned key = 0; key < KEYS; key++)
                assert_int_equal(clock_at(clocks[clock], key_numbered(key)), times[clock][key]);
    }
    for (unsigned clock = 0; clock < CLOCKS; clock++)
        clock_assign(&clocks[clock], NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(clocks_agree_with_arrays)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
