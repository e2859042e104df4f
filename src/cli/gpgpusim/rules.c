/* The rules of table.def: options that become several settings, or that need others to become one.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/config.h"
#include "cli/gpgpusim/import.h"
#include "report/text.h"

static const Value *value_of(const Import *import, SimOption option) { return &import->inputs[option].value; }
static double field(const Import *import, SimOption option, unsigned index)
{
    return value_of(import, option)->fields[index];
}
static double number(const Import *import, SimOption option) { return field(import, option, 0); }

/* A count of 0 is refused by the setting that holds it, so here it only has to be safe to divide by. */
static double divisor(const Import *import, SimOption option) { return fmax(number(import, option), 1); }

static double per_subcore(const Import *import, SimOption option)
{
    return ceil(number(import, option) / divisor(import, SIM_SCHEDULERS));
}

/* Heddle's crossbar and L2 run on the cores' clock, so their own clocks become widths. */
static double per_core_cycle(const Import *import, double bytes, unsigned clock)
{
    return bytes * field(import, SIM_CLOCKS, clock) / field(import, SIM_CLOCKS, CLOCK_CORE);
}

/* Heddle's DRAM cycle is two transfers, and GPGPU-Sim's is one command. */
static double in_dram_cycles(const Import *import, double commands)
{
    return commands * number(import, SIM_DATA_RATIO) / 2;
}

/* The crossbar takes a cycle each way, and the L2 one more. */
static double round_trip(const Import *import) { return fmax(number(import, SIM_ROP_LATENCY), 3); }

void map_capability(Import *import)
{
    double capability = 10 * number(import, SIM_MAJOR) + number(import, SIM_MINOR);
    import_word(import, SIM_MAJOR, "base",
                capability >= 90   ? "h100"
                : capability > 80  ? "a40"
                : capability == 80 ? "a100"
                                   : "v100");
    import_nearest(import, SIM_MAJOR, "gpu.compute_capability", capability);
}

void map_cores(Import *import)
{
    import_exact(import, number(import, SIM_CLUSTER_CORES) ? SIM_CLUSTERS : SIM_CLUSTER_CORES, "core.count",
                 number(import, SIM_CLUSTERS) * number(import, SIM_CLUSTER_CORES));
}

void map_clocks(Import *import)
{
    import_exact(import, SIM_CLOCKS, "core.clock", field(import, SIM_CLOCKS, CLOCK_CORE));
    import_exact(import, number(import, SIM_DATA_RATIO) ? SIM_CLOCKS : SIM_DATA_RATIO, "dram.clock",
                 in_dram_cycles(import, field(import, SIM_CLOCKS, CLOCK_DRAM)));
}

void map_launch(Import *import)
{
    double latency = number(import, SIM_LAUNCH_LATENCY), least = round_trip(import);
    if (latency < least)
        import_note(import, SIM_LAUNCH_LATENCY,
                    "dispatch.launch_latency cannot be %.0f, and is the round trip to the L2, %.0f", latency,
                    least);
    import_nearest(import, SIM_LAUNCH_LATENCY, "dispatch.launch_latency", fmax(latency, least));
}

void map_threads(Import *import)
{
    enum { CUDA_GROUP_THREADS = 1024 };
    double threads = field(import, SIM_PIPELINE, PIPELINE_THREADS);
    import_exact(import, SIM_PIPELINE, "core.max_threads", threads);
    import_exact(import, SIM_PIPELINE, "core.warp_size", field(import, SIM_PIPELINE, PIPELINE_WARP_SIZE));
    import_exact(import, SIM_PIPELINE, "core.max_group_threads", fmin(threads, CUDA_GROUP_THREADS));
}

void map_groups(Import *import)
{
    import_exact(import, SIM_GROUPS, "core.max_groups", number(import, SIM_GROUPS));
}

/* GPGPU-Sim rounds a thread's registers up to a multiple of four. */
void map_registers(Import *import)
{
    import_exact(import, SIM_REGISTERS, "core.registers", number(import, SIM_REGISTERS));
    import_exact(import, SIM_PIPELINE, "core.register_granule",
                 4 * field(import, SIM_PIPELINE, PIPELINE_WARP_SIZE));
}

/* They share a load/store unit that takes one instruction a cycle. */
void map_subcores(Import *import)
{
    import_exact(import, SIM_SCHEDULERS, "core.subcores", number(import, SIM_SCHEDULERS));
    import_exact(import, SIM_SCHEDULERS, "interval.memory", number(import, SIM_SCHEDULERS));
}

void map_scheduler(Import *import)
{
    const char *name = import->inputs[SIM_SCHEDULER].text, *two_level = "two_level_active:";
    if (strncasecmp(name, two_level, strlen(two_level)) == 0) {
        import_word(import, SIM_SCHEDULER, "core.scheduler", "two-level");
        import_nearest(import, SIM_SCHEDULER, "core.fetch_group", number(import, SIM_SCHEDULER));
        return;
    }
    bool is_lrr = strcasecmp(name, "lrr") == 0;
    if (!is_lrr && strcasecmp(name, "gto") != 0)
        import_note(import, SIM_SCHEDULER, "core.scheduler cannot be %.200s, and is gto", name);
    import_word(import, SIM_SCHEDULER, "core.scheduler", is_lrr ? "lrr" : "gto");
}

void map_register_banks(Import *import)
{
    import_nearest(import, SIM_REGISTER_BANKS, "core.register_banks",
                   per_subcore(import, SIM_REGISTER_BANKS));
}

void map_collectors(Import *import)
{
    SimOption from = number(import, SIM_SPECIALISED) ? SIM_SP_COLLECTORS : SIM_COLLECTORS;
    import_nearest(import, from, "core.collectors", per_subcore(import, from));
}

/* Heddle has one class for the arithmetic of each floating-point type, and multiply-add is most of it. */
void map_latencies(Import *import)
{
    import_nearest(import, SIM_INT_LATENCY, "latency.int", field(import, SIM_INT_LATENCY, OPCODE_ADD));
    import_nearest(import, SIM_INT_LATENCY, "latency.int_mul", field(import, SIM_INT_LATENCY, OPCODE_MAD));
    import_nearest(import, SIM_FP_LATENCY, "latency.fp32", field(import, SIM_FP_LATENCY, OPCODE_MAD));
    import_nearest(import, SIM_DP_LATENCY, "latency.fp64", field(import, SIM_DP_LATENCY, OPCODE_MAD));
    if (field(import, SIM_INT_LATENCY, OPCODE_SHUFFLE))
        import_nearest(import, SIM_INT_LATENCY, "lsu.shuffle_latency",
                       field(import, SIM_INT_LATENCY, OPCODE_SHUFFLE));
}

/* Each sub-core has one pipeline, which is given its share of the rate of the core's units. */
static void map_interval(Import *import, SimOption from, const char *setting, double cycles, SimOption units)
{
    import_nearest(import, from, setting,
                   ceil(cycles * divisor(import, SIM_SCHEDULERS) / divisor(import, units)));
}

void map_intervals(Import *import)
{
    enum { STEPS_IN_WMMA = 16 * 16 * 16 / 1024 };
    SimOption int_units = number(import, SIM_INT_UNITS) ? SIM_INT_UNITS : SIM_SP_UNITS;
    SimOption dp_units = number(import, SIM_DP_UNITS) ? SIM_DP_UNITS : SIM_SFU_UNITS;
    map_interval(import, SIM_INT_INTERVAL, "interval.int", field(import, SIM_INT_INTERVAL, OPCODE_ADD),
                 int_units);
    map_interval(import, SIM_INT_INTERVAL, "interval.int_mul", field(import, SIM_INT_INTERVAL, OPCODE_MAD),
                 int_units);
    map_interval(import, SIM_FP_INTERVAL, "interval.fp32", field(import, SIM_FP_INTERVAL, OPCODE_MAD),
                 SIM_SP_UNITS);
    map_interval(import, SIM_DP_INTERVAL, "interval.fp64", field(import, SIM_DP_INTERVAL, OPCODE_MAD),
                 dp_units);
    map_interval(import, SIM_SFU_INTERVAL, "interval.sfu", number(import, SIM_SFU_INTERVAL), SIM_SFU_UNITS);
    map_interval(import, SIM_TENSOR_INTERVAL, "interval.tensor",
                 number(import, SIM_TENSOR_INTERVAL) / STEPS_IN_WMMA, SIM_TENSOR_UNITS);
}

static bool is_unified(const Import *import)
{
    return number(import, SIM_ADAPTIVE) && field(import, SIM_L1, CACHE_SETS);
}

void map_shared(Import *import)
{
    import_exact(import, SIM_SHARED_SIZE, "shared.size", number(import, SIM_SHARED_SIZE));
    import_exact(import, SIM_ADAPTIVE, "shared.separate", !is_unified(import));
    import_nearest(import, SIM_WARP_PARTS, "shared.pass_lanes",
                   field(import, SIM_PIPELINE, PIPELINE_WARP_SIZE) / divisor(import, SIM_WARP_PARTS));
    double least = INFINITY;
    for (unsigned index = 0; index < MAX_FIELDS; index++)
        if (field(import, SIM_CARVEOUTS, index))
            least = fmin(least, field(import, SIM_CARVEOUTS, index));
    if (isfinite(least))
        import_nearest(import, SIM_CARVEOUTS, "shared.granule", least * KIB);
}

void map_coalescing(Import *import)
{
    enum { FERMI = 20 };
    import_word(import, SIM_COALESCING, "lsu.coalescing",
                number(import, SIM_COALESCING) < FERMI ? "half-warp" : "warp");
}

static double cache_bytes(const Import *import, SimOption cache)
{
    return field(import, cache, CACHE_SETS) * field(import, cache, CACHE_LINE) *
           field(import, cache, CACHE_WAYS);
}

/* Of `copies` caches of `bytes` each. One that is "none" becomes a single line. */
static void map_geometry(Import *import, SimOption cache, const char *section, double bytes, double copies)
{
    const Value *value = value_of(import, cache);
    double line = value->fields[CACHE_LINE], lines = fmax(floor(bytes / LINE_BYTES), 1);
    if (line && line != LINE_BYTES)
        import_note(import, cache, "lines cannot be %.0f bytes, and are %d", line, LINE_BYTES);
    if (line && value->replacement != 'L')
        import_note(import, cache, "replacement cannot be %c, and is LRU", value->replacement);
    char *size = text_format("%s.size", section), *ways = text_format("%s.ways", section);
    import_exact(import, cache, size, lines * LINE_BYTES * copies);
    import_nearest(import, cache, ways, fmin(fmax(value->fields[CACHE_WAYS], 1), lines));
    free(size);
    free(ways);
}

static double l1_bytes(const Import *import)
{
    if (!is_unified(import))
        return cache_bytes(import, SIM_L1);
    double unified = number(import, SIM_UNIFIED_KIB) * KIB;
    return unified ? unified : cache_bytes(import, SIM_L1) + number(import, SIM_SHARED_SIZE);
}

void map_l1(Import *import)
{
    const Value *l1 = value_of(import, SIM_L1);
    import_exact(import, SIM_SKIP_L1, "l1.enabled", l1->fields[CACHE_SETS] && !number(import, SIM_SKIP_L1));
    map_geometry(import, SIM_L1, "l1", l1_bytes(import), 1);
    if (!l1->fields[CACHE_SETS])
        return;
    double fill = l1->is_sectored ? SECTOR_BYTES : l1->fields[CACHE_LINE];
    import_nearest(import, SIM_L1, "l1.fill_size", fill);
    import_nearest(import, SIM_L1, "l1.mshrs", l1->fields[CACHE_MSHRS]);
    import_word(import, SIM_L1, "l1.write_policy",
                l1->write_policy == 'T'   ? "through"
                : l1->write_policy == 'B' ? "back"
                                          : "evict");
    import_nearest(import, SIM_L1_BANKS, "l1.tag_banks", number(import, SIM_L1_BANKS));
    import_nearest(import, SIM_L1_BANKS, "l1.banks", number(import, SIM_L1_BANKS) * fill / SECTOR_BYTES);
}

void map_read_only_caches(Import *import)
{
    map_geometry(import, SIM_ICACHE, "icache", cache_bytes(import, SIM_ICACHE), 1);
    map_geometry(import, SIM_CONSTANT, "constant", cache_bytes(import, SIM_CONSTANT), 1);
    map_geometry(import, SIM_TEXTURE, "texture", cache_bytes(import, SIM_TEXTURE), 1);
}

/* What a flit has beyond whole sectors is the packet's header. */
void map_crossbar(Import *import)
{
    double flit = number(import, SIM_FLIT),
           data = flit < SECTOR_BYTES ? flit : flit - fmod(flit, SECTOR_BYTES);
    double width = per_core_cycle(import, data, CLOCK_CROSSBAR);
    import_nearest(import, SIM_FLIT, "crossbar.core_width", width);
    import_nearest(import, SIM_FLIT, "crossbar.slice_width", width);
    import_nearest(import, SIM_FLIT, "crossbar.write_width", width);
}

/* GPGPU-Sim refills a work-group's slot at once, and Heddle no sooner than this. */
void map_round_trip(Import *import)
{
    double cycles = round_trip(import), one_way = fmax(floor(cycles / 4), 1);
    if (cycles != number(import, SIM_ROP_LATENCY))
        import_note(import, SIM_ROP_LATENCY, "the round trip to the L2 cannot be %.0f, and is %.0f",
                    number(import, SIM_ROP_LATENCY), cycles);
    import_exact(import, SIM_ROP_LATENCY, "crossbar.latency", one_way);
    import_exact(import, SIM_ROP_LATENCY, "l2.latency", cycles - 2 * one_way);
    import_exact(import, SIM_ROP_LATENCY, "dispatch.turnaround", cycles);
}

void map_partitions(Import *import)
{
    import_exact(import, SIM_CHANNELS, "dram.channels", number(import, SIM_CHANNELS));
    import_exact(import, SIM_SLICES, "l2.slices_per_channel", number(import, SIM_SLICES));
}

void map_l2(Import *import)
{
    const Value *l2 = value_of(import, SIM_L2);
    map_geometry(import, SIM_L2, "l2", cache_bytes(import, SIM_L2),
                 number(import, SIM_CHANNELS) * number(import, SIM_SLICES));
    if (!l2->fields[CACHE_SETS]) {
        import_note(import, SIM_L2, "there is always an L2; it has one line in each slice");
        return;
    }
    if (number(import, SIM_L2_TEXTURE_ONLY))
        import_note(import, SIM_L2_TEXTURE_ONLY, "the L2 cannot hold textures alone, and holds everything");
    if (l2->write_policy != 'B')
        import_note(import, SIM_L2, "the write policy cannot be %c, and is write-back", l2->write_policy);
    double port = l2->fields[CACHE_PORT] ? l2->fields[CACHE_PORT] : l2->fields[CACHE_LINE];
    import_nearest(import, SIM_L2, "l2.width", per_core_cycle(import, port, CLOCK_L2));
    import_nearest(import, SIM_L2, "l2.mshrs", l2->fields[CACHE_MSHRS]);
}

void map_dram_latency(Import *import)
{
    import_nearest(import, SIM_DRAM_LATENCY, "dram.latency",
                   number(import, SIM_DRAM_LATENCY) * 1000 / field(import, SIM_CLOCKS, CLOCK_CORE));
}

void map_dram_bus(Import *import)
{
    import_exact(import, number(import, SIM_CHIPS) ? SIM_BUS_BYTES : SIM_CHIPS, "dram.bus_width",
                 8 * number(import, SIM_BUS_BYTES) * number(import, SIM_CHIPS));
}

void map_dram_timing(Import *import)
{
    const double *timing = value_of(import, SIM_TIMING)->fields;
    import_exact(import, SIM_TIMING, "dram.banks", timing[TIMING_BANKS]);
    import_nearest(import, SIM_TIMING, "dram.t_cl", in_dram_cycles(import, timing[TIMING_CL]));
    import_nearest(import, SIM_TIMING, "dram.t_rcd", in_dram_cycles(import, timing[TIMING_RCD]));
    import_nearest(import, SIM_TIMING, "dram.t_rp", in_dram_cycles(import, timing[TIMING_RP]));
    import_nearest(import, SIM_TIMING, "dram.t_rrd", in_dram_cycles(import, timing[TIMING_RRD]));
    /* Heddle's row cycle is t_ras + t_rp. */
    import_nearest(import, SIM_TIMING, "dram.t_ras",
                   in_dram_cycles(import, fmax(timing[TIMING_RAS], timing[TIMING_RC] - timing[TIMING_RP])));
    /* GPGPU-Sim's bus idles for two cycles after reads, and for CDLR + CL after writes. */
    double mean_idle =
        number(import, SIM_NO_TURNAROUND) ? 0 : (2 + timing[TIMING_CDLR] + timing[TIMING_CL]) / 2;
    import_nearest(import, SIM_TIMING, "dram.t_turnaround", in_dram_cycles(import, mean_idle));
}

void map_dram_scheduler(Import *import)
{
    double scheduler = number(import, SIM_DRAM_SCHEDULER), queue = number(import, SIM_DRAM_QUEUE);
    if (scheduler > 1)
        import_note(import, SIM_DRAM_SCHEDULER, "dram.scheduler cannot be %.0f, and is fr-fcfs", scheduler);
    import_word(import, SIM_DRAM_SCHEDULER, "dram.scheduler", scheduler ? "fr-fcfs" : "fcfs");
    import_nearest(import, SIM_DRAM_QUEUE, "dram.queue", queue ? queue : INFINITY);
    if (number(import, SIM_HAS_WRITE_QUEUE))
        import_nearest(import, SIM_WRITE_QUEUE, "dram.write_batch",
                       field(import, SIM_WRITE_QUEUE, WATERMARK_HIGH) -
                           field(import, SIM_WRITE_QUEUE, WATERMARK_LOW));
}

void map_addresses(Import *import)
{
    if (!field(import, SIM_MAPPING, MAPPING_ROW))
        return;
    import_nearest(import, SIM_MAPPING, "dram.interleave", field(import, SIM_MAPPING, MAPPING_INTERLEAVE));
    import_nearest(import, SIM_MAPPING, "dram.row_size", field(import, SIM_MAPPING, MAPPING_ROW));
}
