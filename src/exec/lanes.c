#include "exec/lanes.h"

#include <stdlib.h>
#include <strings.h>

static VectorWidth widest_on_host(void)
{
#if defined(__x86_64__)
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi2"))
        return VECTOR_BASELINE;
    bool avx512 = __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
                  __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512cd");
    return avx512 ? VECTOR_AVX512 : VECTOR_AVX2;
#else
    return VECTOR_BASELINE;
#endif
}

bool vector_width_choose(VectorWidth *width, Error *error)
{
    static const char *const names[VECTOR_WIDTH_COUNT] = {"baseline", "avx2", "avx512"};
    const char *forced = getenv("HEDDLE_VECTOR");
    *width = widest_on_host();
    if (!forced || !*forced)
        return true;
    for (VectorWidth named = 0; named < VECTOR_WIDTH_COUNT; named++) {
        if (strcasecmp(forced, names[named]) != 0)
            continue;
        if (named > *width)
            return fail(error, ERROR_UNSUPPORTED, "HEDDLE_VECTOR=%s: this host has only %s", forced,
                        names[*width]);
        *width = named;
        return true;
    }
    return fail(error, ERROR_INVALID, "HEDDLE_VECTOR=%s: expected baseline, avx2 or avx512", forced);
}
