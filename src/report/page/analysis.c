#include "report/page/analysis.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/settings.h"
#include "report/bottleneck.h"
#include "report/counter_table.h"
#include "report/occupancy_curves.h"
#include "report/results.h"
#include "report/text.h"

typedef struct {
    KernelRecord *sum; /* with the shape of the longest launch */
    uint64_t launches;
    Cycle longest;
} FunctionSum;

struct Analysis {
    FILE *out;
    const Config *config;
    uint64_t launches;
    LIST(FunctionSum) functions;
    LIST(Demand) demands;
    json_t *function_numbers, *demand_numbers;
};

/* Numbers keys in the order in which they first come. */
static size_t number_of(json_t *numbers, const char *key)
{
    if (!json_object_get(numbers, key))
        json_object_set_new_nocheck(numbers, key, json_integer((json_int_t)json_object_size(numbers)));
    return json_integer_value(json_object_get(numbers, key));
}

static size_t add_demand(Analysis *analysis, const KernelRecord *record)
{
    Demand demand = {record->block[0] * record->block[1] * record->block[2], record->shared_bytes,
                     record->registers, record->scalar_registers};
    char key[64];
    snprintf(key, sizeof key, "%u %u %u %u", demand.threads, demand.shared_bytes, demand.registers,
             demand.scalar_registers);
    size_t number = number_of(analysis->demand_numbers, key);
    if (number == analysis->demands.count)
        LIST_PUSH(analysis->demands, demand);
    return number;
}

static size_t add_to_function(Analysis *analysis, const char *name, const KernelRecord *record)
{
    char *key = text_format("%d%s", record->timing == TIMING_UNTIMED, name);
    size_t number = number_of(analysis->function_numbers, key);
    free(key);
    if (number == analysis->functions.count)
        LIST_PUSH(analysis->functions, (FunctionSum){.sum = allocate(1, sizeof(KernelRecord))});
    FunctionSum *function = &analysis->functions.items[number];
    if (!function->launches++ || record->cycles > function->longest) {
        function->longest = record->cycles;
        memcpy(function->sum->grid, record->grid, sizeof record->grid);
        memcpy(function->sum->block, record->block, sizeof record->block);
        function->sum->groups_per_core = record->groups_per_core;
        function->sum->occupancy_limit = record->occupancy_limit;
    }
    record_accumulate(function->sum, record);
    return number;
}

static void write_loads(const Analysis *analysis, const KernelRecord *record, uint64_t launches)
{
    Resources resources = resource_loads(analysis->config, record, launches);
    const char *separator = "";
    fputs("\"loads\": [", analysis->out);
    for (const Resource *resource = resources.items; resource < resources.items + resources.count;
         resource++) {
        if (resource->load > 0) {
            /* printf is several times faster with integers, and there are ten of these to a launch. */
            fprintf(analysis->out, "%s[\"%s\",%lde-5]", separator, resource->name,
                    lround(resource->load * 1e5));
            separator = ",";
        }
    }
    fputc(']', analysis->out);
}

static void write_counter_meanings(FILE *out)
{
    json_t *meanings = json_object();
    for (const CounterInfo *counter = counter_table; counter < counter_table + BUILT_IN_COUNTERS; counter++)
        json_object_set_new(meanings, counter->name,
                            json_pack("{ss ss}", "unit", counter->unit, "meaning", counter->meaning));
    json_dumpf(meanings, out, 0);
    json_decref(meanings);
}

Analysis *analysis_begin(FILE *out, const Config *config)
{
    Analysis *analysis = allocate(1, sizeof *analysis);
    *analysis = (Analysis){
        .out = out, .config = config, .function_numbers = json_object(), .demand_numbers = json_object()};
    fprintf(out, "{\"dram_bytes_per_us\": %.1f, \"counters\": ", dram_peak_bytes_per_us(config));
    write_counter_meanings(out);
    fputs(",\n\"launches\": [", out);
    return analysis;
}

void analysis_add(Analysis *analysis, const char *name, const KernelRecord *record)
{
    fprintf(analysis->out, "%s\n{\"function\": %zu, \"demand\": %zu, ", analysis->launches++ ? "," : "",
            add_to_function(analysis, name, record), add_demand(analysis, record));
    write_loads(analysis, record, 1);
    fputc('}', analysis->out);
}

void analysis_end(Analysis *analysis)
{
    FILE *out = analysis->out;
    fputs("],\n\"functions\": [", out);
    LIST_EACH(function, analysis->functions) {
        Bottleneck limit = bottleneck_of(analysis->config, function->sum, function->launches);
        fprintf(out, "%s\n{\"limited_by\": \"%s\", \"limited_by_detail\": \"%s\", ",
                function == analysis->functions.items ? "" : ",", limit.cause, limit.detail);
        write_loads(analysis, function->sum, function->launches);
        fputc('}', out);
        free(function->sum);
    }
    fputs("],\n\"demands\": [", out);
    LIST_EACH(demand, analysis->demands) {
        fputs(demand == analysis->demands.items ? "\n" : ",\n", out);
        occupancy_write_curves(out, analysis->config, *demand);
    }
    fputs("]}", out);
    json_decref(analysis->function_numbers);
    json_decref(analysis->demand_numbers);
    free(analysis->functions.items);
    free(analysis->demands.items);
    free(analysis);
}
