/* Rules that involve more than one setting. */
#include <inttypes.h>

#include "base/settings.h"

static bool check_window(const Config *config, const char *name, const uint64_t *delay, Conflict *conflict,
                         Error *error)
{
    if (*delay >= config_window(config))
        return true;
    *conflict = (Conflict){{delay, &config->crossbar_latency, &config->l2_latency}};
    return fail(error, ERROR_INVALID,
                "%s is %" PRIu64 " cycles, but must be at least the round trip to the L2, "
                "2 * crossbar.latency + l2.latency = %" PRIu64,
                name, *delay, config_window(config));
}

static bool check_at_most(const char *name, const uint64_t *value, const char *bound_name,
                          const uint64_t *bound, Conflict *conflict, Error *error)
{
    if (*value <= *bound)
        return true;
    *conflict = (Conflict){{value, bound}};
    return fail(error, ERROR_INVALID, "%s (%" PRIu64 ") is more than %s (%" PRIu64 ")", name, *value,
                bound_name, *bound);
}

static bool check_warps(const Config *config, Conflict *conflict, Error *error)
{
    uint64_t warps = divide_up(config->core_max_threads / config->core_warp_size, config->core_subcores);
    if (warps >= 1 && warps <= MAX_SUBCORE_WARPS)
        return true;
    *conflict = (Conflict){{&config->core_max_threads, &config->core_warp_size, &config->core_subcores}};
    return fail(error, ERROR_INVALID,
                "core.max_threads / core.warp_size / core.subcores gives a sub-core %" PRIu64
                " warps; it holds 1 to %d",
                warps, MAX_SUBCORE_WARPS);
}

static bool check_cache(const char *cache, const uint64_t *size, const uint64_t *ways, Conflict *conflict,
                        Error *error)
{
    if (*size >= *ways * LINE_BYTES)
        return true;
    *conflict = (Conflict){{size, ways}};
    return fail(error, ERROR_INVALID,
                "%s.size (%" PRIu64 ") is less than one set: %s.ways * %d = %" PRIu64 " bytes", cache, *size,
                cache, LINE_BYTES, *ways * LINE_BYTES);
}

static bool check_l2(const Config *config, Conflict *conflict, Error *error)
{
    uint64_t least = config->dram_channels * config->l2_slices_per_channel * config->l2_ways * LINE_BYTES;
    if (config->l2_size >= least)
        return true;
    *conflict = (Conflict){
        {&config->l2_size, &config->l2_ways, &config->l2_slices_per_channel, &config->dram_channels}};
    return fail(error, ERROR_INVALID,
                "l2.size (%" PRIu64 ") is less than one set in each slice: "
                "dram.channels * l2.slices_per_channel * l2.ways * %d = %" PRIu64 " bytes",
                config->l2_size, LINE_BYTES, least);
}

static bool check_smallest_group(const Config *config, Conflict *conflict, Error *error)
{
    uint64_t warp_registers = round_up(config->core_warp_size, config->core_register_granule);
    if (config->core_registers / config->core_subcores < warp_registers) {
        *conflict =
            (Conflict){{&config->core_registers, &config->core_register_granule, &config->core_subcores}};
        return fail(error, ERROR_INVALID,
                    "core.registers (%" PRIu64
                    ") gives a sub-core less than a warp's least allocation, %" PRIu64,
                    config->core_registers, warp_registers);
    }
    if (config_shared_capacity(config) >= round_up(config->shared_reserved, LINE_BYTES))
        return true;
    *conflict =
        (Conflict){{&config->l1_size, &config->shared_reserved, &config->shared_size, &config->l1_ways}};
    return fail(error, ERROR_INVALID,
                "l1.size (%" PRIu64 ") and shared.size leave %" PRIu64
                " bytes of shared memory, so shared.reserved does not fit",
                config->l1_size, config_shared_capacity(config));
}

static bool check_scoreboard(const Config *config, Conflict *conflict, Error *error)
{
    if (config->core_scoreboard || !config_runs_ptx(config))
        return true;
    *conflict = (Conflict){{&config->core_scoreboard, &config->gpu_processor}};
    return fail(
        error, ERROR_INVALID,
        "gpu.processor = ptx needs core.scoreboard = true, since PTX does not wait for its own loads");
}

static bool check_clause_core(const Config *config, Conflict *conflict, Error *error)
{
    if (config_isa(config) != ISA_EVERGREEN || config->core_subcores == 1)
        return true;
    *conflict = (Conflict){{&config->core_subcores, &config->gpu_processor}};
    return fail(
        error, ERROR_INVALID,
        "gpu.processor = %s needs core.subcores = 1, since its compute unit has one pool of wavefronts",
        config_processor_name(config));
}

static bool check_wavefronts(const Config *config, Conflict *conflict, Error *error)
{
    if (config_runs_ptx(config) || config->core_warp_size == MAX_LANES)
        return true;
    *conflict = (Conflict){{&config->core_warp_size, &config->gpu_processor}};
    return fail(error, ERROR_INVALID,
                "gpu.processor = %s needs core.warp_size = %d, the lanes that its code is written for",
                config_processor_name(config), MAX_LANES);
}

static bool check_refresh(const Config *config, Conflict *conflict, Error *error)
{
    if (config->dram_t_rfc < config->dram_t_refi)
        return true;
    *conflict = (Conflict){{&config->dram_t_rfc, &config->dram_t_refi}};
    return fail(error, ERROR_INVALID,
                "dram.t_rfc (%" PRIu64 ") must be less than dram.t_refi (%" PRIu64
                "), or refresh leaves no time for data",
                config->dram_t_rfc, config->dram_t_refi);
}

/* Each cache's tags take the host's memory, whether or not a kernel reaches its core. */
static bool check_all_caches(const Config *config, Conflict *conflict, Error *error)
{
    enum { MOST_GIB = 16 };
    uint64_t each = config->l1_size + config->icache_size + config->constant_size + config->texture_size;
    if (config->core_count * each <= MOST_GIB * GIB)
        return true;
    *conflict = (Conflict){{&config->core_count, &config->l1_size, &config->icache_size,
                            &config->constant_size, &config->texture_size}};
    return fail(error, ERROR_INVALID,
                "the cores' caches, core.count * (l1.size + icache.size + constant.size + texture.size), "
                "come to more than %d GiB",
                MOST_GIB);
}

bool config_check(const Config *config, Conflict *conflict, Error *error)
{
    return check_window(config, "dispatch.turnaround", &config->dispatch_turnaround, conflict, error) &&
           check_window(config, "dispatch.launch_latency", &config->dispatch_launch_latency, conflict,
                        error) &&
           check_warps(config, conflict, error) &&
           check_at_most("core.max_group_threads", &config->core_max_group_threads, "core.max_threads",
                         &config->core_max_threads, conflict, error) &&
           check_at_most("shared.reserved", &config->shared_reserved, "shared.size", &config->shared_size,
                         conflict, error) &&
           check_cache("icache", &config->icache_size, &config->icache_ways, conflict, error) &&
           check_cache("constant", &config->constant_size, &config->constant_ways, conflict, error) &&
           check_cache("l1", &config->l1_size, &config->l1_ways, conflict, error) &&
           (!config->texture_size ||
            check_cache("texture", &config->texture_size, &config->texture_ways, conflict, error)) &&
           check_l2(config, conflict, error) && check_smallest_group(config, conflict, error) &&
           check_scoreboard(config, conflict, error) && check_clause_core(config, conflict, error) &&
           check_wavefronts(config, conflict, error) && check_refresh(config, conflict, error) &&
           check_all_caches(config, conflict, error);
}
