#include "cli/saved_statistics.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli/values.h"
#include "report/counter_table.h"
#include "report/report.h"
#include "report/text.h"

static bool parse_file(SavedStatistics *saved, const char *path, Error *error)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return fail(error, ERROR_NOT_FOUND, "cannot open it: %s", strerror(errno));
    for (const char *mark = "\xEF\xBB\xBF"; *mark; mark++) {
        int next = getc(file);
        if (next != (unsigned char)*mark) {
            ungetc(next, file);
            break;
        }
    }
    json_error_t problem;
    saved->root = json_loadf(file, 0, &problem);
    int cause = ferror(file) ? errno : 0;
    fclose(file);
    if (cause)
        return fail(error, ERROR_INVALID, "cannot read it: %s", strerror(cause));
    return saved->root || fail(error, ERROR_INVALID, "not the JSON of --stats FILE.json: line %d: %s",
                               problem.line, problem.text);
}

/* Other words may be a plug-in's, and nothing in the page follows from them. */
static bool is_needed(const Setting *setting)
{
    return setting->offset == offsetof(Config, gpu_processor) ||
           (setting->kind != SETTING_CHOICE && setting->kind != SETTING_TEXT);
}

/* A setting that is newer than the file has its default. */
static bool read_config(Config *config, const json_t *values, Error *error)
{
    config_init(config);
    bool is_valid = true;
    for (const Setting *setting = settings; is_valid && setting < settings + setting_count; setting++) {
        const json_t *value = json_object_get(values, setting->name);
        if (!value || !is_needed(setting))
            continue;
        char *text = json_is_string(value) ? text_format("%s", json_string_value(value))
                                           : json_dumps(value, JSON_ENCODE_ANY);
        is_valid = setting_parse(config, setting, text, error);
        free(text);
    }
    return is_valid;
}

static bool check_launch(json_t *launch, size_t number, Error *error)
{
    json_error_t problem;
    return json_unpack_ex(launch, &problem, JSON_VALIDATE_ONLY,
                          "{ss s[III] s[III] sb so sI sI sI sI sI ss s{} s{} s{} s{}}", "name", "grid",
                          "block", "finished", "cycles", "warp_instructions", "thread_instructions",
                          "registers", "shared_bytes", "groups_per_core", "occupancy_limit", "counters",
                          "by_class", "by_opcode", "by_active_lanes") == 0 ||
           fail(error, ERROR_INVALID, "kernels[%zu] is not a launch: %s", number, problem.text);
}

static bool read_statistics(SavedStatistics *saved, Error *error)
{
    json_error_t problem;
    json_int_t format = 1;
    if (json_unpack(saved->root, "{sI}", "format", &format) == 0 && format != 1)
        return fail(error, ERROR_UNSUPPORTED, "format %lld is not one that this Heddle reads, which is 1",
                    format);
    if (json_unpack_ex(saved->root, &problem, JSON_VALIDATE_ONLY, "{sI ss s{} ss so s[] s{} s?{s[] s[] s[]}}",
                       "format", "gpu", "config", "stop_reason", "elapsed_ns", "kernels", "total", "profile",
                       "code", "texts", "kernels") != 0)
        return fail(error, ERROR_INVALID, "not the JSON of --stats FILE.json: %s", problem.text);
    saved->launches = json_object_get(saved->root, "kernels");
    for (size_t number = 0; number < json_array_size(saved->launches); number++)
        if (!check_launch(json_array_get(saved->launches, number), number, error))
            return false;
    return read_config(&saved->config, json_object_get(saved->root, "config"), error);
}

bool saved_statistics_load(SavedStatistics *saved, const char *path, Error *error)
{
    *saved = (SavedStatistics){0};
    return (parse_file(saved, path, error) && read_statistics(saved, error)) ||
           fail(error, error->kind, "%s: %s", path, error->message);
}

void saved_statistics_free(SavedStatistics *saved) { json_decref(saved->root); }

/* 0 for what is null or absent. */
static uint64_t count_of(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

LaunchTiming saved_launch_timing(const json_t *launch)
{
    const char *name = json_string_value(json_object_get(launch, "timing"));
    for (LaunchTiming timing = 0; name && timing < TIMING_COUNT; timing++)
        if (strcmp(name, timing_name(timing)) == 0)
            return timing;
    return TIMING_TIMED;
}

const char *saved_statistics_launch(const SavedStatistics *saved, size_t number, KernelRecord *record)
{
    const json_t *launch = json_array_get(saved->launches, number);
    *record = (KernelRecord){0};
    for (size_t axis = 0; axis < 3; axis++) {
        record->grid[axis] = json_integer_value(json_array_get(json_object_get(launch, "grid"), axis));
        record->block[axis] = json_integer_value(json_array_get(json_object_get(launch, "block"), axis));
    }
    record->timing = saved_launch_timing(launch);
    record->cycles = count_of(launch, "cycles");
    record->warp_instructions = count_of(launch, "warp_instructions");
    record->thread_instructions = count_of(launch, "thread_instructions");
    record->registers = count_of(launch, "registers");
    record->scalar_registers = count_of(launch, "scalar_registers");
    record->shared_bytes = count_of(launch, "shared_bytes");
    record->groups_per_core = count_of(launch, "groups_per_core");

    const char *limit = json_string_value(json_object_get(launch, "occupancy_limit"));
#define READ_LIMIT(id, name)      \
    if (strcmp(limit, name) == 0) \
        record->occupancy_limit = LIMIT_##id;
    OCCUPANCY_LIMITS(READ_LIMIT)
    const json_t *counters = json_object_get(launch, "counters"),
                 *clauses = json_object_get(launch, "clauses");
    for (size_t i = 0; i < COUNTER_COUNT; i++)
        record->counters.values[i] = count_of(counters, counter_table[i].name);
#define READ_CLAUSE_COUNT(key) record->clauses.key = count_of(clauses, #key);
    CLAUSE_COUNTS(READ_CLAUSE_COUNT)
    return json_string_value(json_object_get(launch, "name"));
}
