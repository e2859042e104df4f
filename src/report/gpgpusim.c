/* Each launch's figures under GPGPU-Sim's names, as Accel-Sim's scripts collect them. As there, the caches'
 * and DRAM's figures are running totals, and the scripts take the differences. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "report/report.h"
#include "report/text.h"

static double ratio(double part, double whole) { return whole ? part / whole : 0; }

static void write_count(FILE *out, const char *name, uint64_t count)
{
    fprintf(out, "%s = %" PRIu64 "\n", name, count);
}

/* The symbol, as GPGPU-Sim prints it. A line break in it could pass for a figure. */
static void write_name(FILE *out, const char *symbol)
{
    char *name = text_format("%s", symbol);
    text_make_printable(name);
    for (char *line_break = name; (line_break = strchr(line_break, '\n'));)
        *line_break = '?';
    fprintf(out, "\nkernel_name = %s\n", name);
    free(name);
}

/* Resident warps, over the slots of the sub-cores that had any. */
static double occupancy_percent(const Config *config, const KernelRecord *record)
{
    double subcores = (double)config->core_subcores,
           slots = (double)config->core_max_threads / (double)config->core_warp_size;
    double busy =
        (double)record->cycles * (double)config->core_count - (double)record->counters.stall_idle / subcores;
    return 100 * ratio((double)record->counters.core_warp_cycles, busy * slots);
}

static uint64_t l2_reads(const Counters *counters)
{
    return counters->l2_read_hits + counters->l2_read_misses;
}
static uint64_t l2_writes(const Counters *counters)
{
    return counters->l2_write_hits + counters->l2_write_misses;
}

static double l2_gigabytes_per_second(const Config *config, const KernelRecord *record)
{
    const Counters *counters = &record->counters;
    uint64_t bytes = (l2_reads(counters) + l2_writes(counters) + counters->l2_atomics) * SECTOR_BYTES;
    return ratio((double)bytes, (double)record->cycles) * (double)config->core_clock / 1000;
}

static void write_rates(FILE *out, const Config *config, const KernelRecord *launch,
                        const KernelRecord *total)
{
    write_count(out, "gpu_sim_cycle", launch->cycles);
    write_count(out, "gpu_tot_sim_cycle", total->cycles);
    fprintf(out, "gpu_ipc = %.4f\n", ratio((double)launch->thread_instructions, (double)launch->cycles));
    fprintf(out, "gpu_tot_ipc = %.4f\n", ratio((double)total->thread_instructions, (double)total->cycles));
    fprintf(out, "gpu_occupancy = %.4f%%\n", occupancy_percent(config, launch));
    fprintf(out, "gpu_tot_occupancy = %.4f%%\n", occupancy_percent(config, total));
    fprintf(out, "L2_BW = %.4f GB/Sec\n", l2_gigabytes_per_second(config, launch));
    fprintf(out, "L2_BW_total = %.4f GB/Sec\n", l2_gigabytes_per_second(config, total));
}

#define L1(access, outcome) "\tTotal_core_cache_stats_breakdown[GLOBAL_ACC_" #access "][" #outcome "]"
#define L2(access, outcome) "\tL2_cache_stats_breakdown[GLOBAL_ACC_" #access "][" #outcome "]"

static void write_traffic(FILE *out, const Counters *total)
{
    write_count(out, "gpu_tot_issued_cta", total->dispatch_groups);
    write_count(out, L1(R, HIT), total->l1_read_hits);
    write_count(out, L1(R, MISS), total->l1_read_misses);
    write_count(out, L1(R, MSHR_HIT), total->l1_read_merges);
    write_count(out, L1(R, TOTAL_ACCESS), total->l1_read_hits + total->l1_read_misses);
    write_count(out, L1(W, TOTAL_ACCESS), total->l1_writes);
    write_count(out, L2(R, HIT), total->l2_read_hits);
    write_count(out, L2(R, MISS), total->l2_read_misses);
    write_count(out, L2(R, TOTAL_ACCESS), l2_reads(total));
    write_count(out, L2(W, HIT), total->l2_write_hits);
    write_count(out, L2(W, MISS), total->l2_write_misses);
    write_count(out, L2(W, TOTAL_ACCESS), l2_writes(total));
    write_count(out, "total dram reads", total->dram_read_bytes / SECTOR_BYTES);
    write_count(out, "total dram writes", total->dram_write_bytes / SECTOR_BYTES);
}

/* The host's time is known for the whole run only. The scripts read whole seconds, so it is rounded up. */
static void write_speed(FILE *out, const Report *report, const KernelRecord *total)
{
    double seconds = results_host_seconds(report->results);
    if (!seconds)
        return;
    unsigned whole = (unsigned)seconds + ((unsigned)seconds < seconds);
    fprintf(out, "\ngpgpu_simulation_time = %u days, %u hrs, %u min, %u sec (%u sec)\n", whole / 86400,
            whole / 3600 % 24, whole / 60 % 60, whole % 60, whole);
    fprintf(out, "gpgpu_simulation_rate = %.0f (inst/sec)\n", (double)total->thread_instructions / seconds);
    if (report->functional || report->times_only_some || !total->cycles)
        return;
    double cycles_per_second = (double)total->cycles / seconds;
    fprintf(out, "gpgpu_simulation_rate = %.0f (cycle/sec)\n", cycles_per_second);
    fprintf(out, "gpgpu_silicon_slowdown = %.0fx\n",
            (double)report->config->core_clock * 1e6 / cycles_per_second);
}

/* The scripts trust a run only if it has the closing line, which GPGPU-Sim also prints at a limit. */
static bool ended_well(StopReason reason)
{
    return reason == STOP_FINISHED || reason == STOP_MAX_CYCLES || reason == STOP_MAX_INSTRUCTIONS ||
           reason == STOP_MAX_KERNELS;
}

void report_write_gpgpusim(FILE *out, const Report *report)
{
    if (!report->results->processes.count)
        return;
    KernelRecord total = {0}, with_cycles = {0};
    uint64_t launches = 0, estimated_cycles = 0;
    for (LaunchCursor at = {0}; results_next(report->results, &at);) {
        record_accumulate(&total, &at.record);
        write_name(out, at.function->symbol);
        write_count(out, "kernel_launch_uid", ++launches);
        if (report->times_only_some) {
            estimated_cycles += at.record.timing == TIMING_ESTIMATED ? at.record.cycles : 0;
            fprintf(out, "heddle_timing = %s\n", timing_name(at.record.timing));
            write_count(out, "heddle_tot_estimated_cycle", estimated_cycles);
        }
        write_count(out, "gpu_sim_insn", at.record.thread_instructions);
        write_count(out, "gpu_tot_sim_insn", total.thread_instructions);
        write_count(out, "gpgpu_n_tot_w_icount", total.warp_instructions);
        if (has_cycles(report, &at.record)) {
            record_accumulate(&with_cycles, &at.record);
            write_rates(out, report->config, &at.record, &with_cycles);
            write_traffic(out, &with_cycles.counters);
        }
        if (!at.record.finished) /* the scripts then drop this kernel */
            fputs("GPGPU-Sim: ** break due to reaching the maximum cycles (or instructions) **\n", out);
    }
    write_speed(out, report, &total);
    if (ended_well(report->stop_reason))
        fputs("\nGPGPU-Sim: *** exit detected ***\n", out);
}
