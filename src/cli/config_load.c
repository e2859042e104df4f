#include "cli/config_load.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/input_limits.h"
#include "cli/console.h"
#include "cli/gpgpusim/file.h"
#include "cli/nearest.h"
#include "cli/presets.h"
#include "cli/values.h"
#include "report/text.h"

typedef struct {
    const Setting *setting;
    const char *origin;
} Change;

typedef struct {
    Config *config;
    LIST(Change) changes; /* in order, so that a conflict can be blamed on the last that it involves */
    Arena arena;
} Loader;

static bool load_gpu(Loader *loader, const char *gpu, const char *including_file, unsigned depth,
                     Error *error);

static bool fail_at(const char *origin, Error *error)
{
    return fail(error, ERROR_INVALID, "%s: %s", origin, error->message);
}

/* The key without its section. */
static const char *last_word(const char *key) { return strrchr(key, '.') ? strrchr(key, '.') + 1 : key; }

static bool apply(Loader *loader, const Assignment *assignment, Error *error)
{
    Nearest nearest = {.typed = assignment->key};
    SettingList all = settings_of(loader->config);
    LIST_EACH(setting, all) {
        if (strcasecmp(setting->name, assignment->key) != 0)
            continue;
        LIST_PUSH(loader->changes, (Change){setting, assignment->origin});
        return setting_parse(loader->config, setting, assignment->value, error) ||
               fail_at(assignment->origin, error);
    }
    const char *word = last_word(assignment->key);
    if (strcasecmp(word, "base") == 0 || strcasecmp(word, "format") == 0)
        return fail(error, ERROR_INVALID, "%s: '%s' belongs at the top of a file, before its first section",
                    assignment->origin, word);
    LIST_EACH(setting, all)
        nearest_offer(&nearest, setting->name);
    if (word == assignment->key)
        nearest_offer(&nearest, "base");
    return fail(error, ERROR_INVALID, "%s: unknown key '%.200s'%s", assignment->origin, assignment->key,
                nearest_is_close(&nearest) ? nearest_hint(&nearest) : "; `heddle config` lists the settings");
}

static bool has_key(const Assignment *assignment, const char *key)
{
    return strcasecmp(assignment->key, key) == 0;
}

static bool apply_header(Loader *loader, const Assignments *assignments, const char *path, unsigned depth,
                         Error *error)
{
    const Assignment *base = NULL;
    LIST_EACH(line, *assignments) {
        uint64_t format;
        if (has_key(line, "format") && !(parse_count(line->value, "", &format) && format == CONFIG_FORMAT))
            return fail(error, ERROR_UNSUPPORTED,
                        "%s: format '%.200s' is not one that this Heddle reads, which is %d", line->origin,
                        line->value, CONFIG_FORMAT);
        if (has_key(line, "base") && base)
            return fail(error, ERROR_INVALID, "%s: a file has one base, and %s names it already",
                        line->origin, base->origin);
        if (has_key(line, "base"))
            base = line;
    }
    if (base && depth == MAX_BASES)
        return fail(error, ERROR_INVALID, "%s: the bases go round in a circle, or more than %d deep",
                    base->origin, MAX_BASES);
    if (!base || load_gpu(loader, base->value, path, depth + 1, error))
        return true;
    return error->kind == ERROR_NOT_FOUND ? fail_at(base->origin, error) : false;
}

static bool apply_settings(Loader *loader, const Assignments *assignments, Error *error)
{
    size_t first_change = loader->changes.count;
    LIST_EACH(line, *assignments) {
        if (has_key(line, "format") || has_key(line, "base"))
            continue;
        if (!apply(loader, line, error))
            return false;
        const Change *latest = &loader->changes.items[loader->changes.count - 1];
        for (const Change *earlier = latest; earlier > loader->changes.items + first_change;) {
            if ((--earlier)->setting == latest->setting) {
                say("%s: %s replaces the value at %s", latest->origin, latest->setting->name,
                    earlier->origin);
                break;
            }
        }
    }
    return true;
}

static bool load_file(Loader *loader, FILE *file, const char *path, unsigned depth, Error *error)
{
    Assignments assignments = {0};
    bool loaded = (gpgpusim_is_config(path) ? gpgpusim_file_read : ini_file_read)(file, path, &loader->arena,
                                                                                  &assignments, error) &&
                  apply_header(loader, &assignments, path, depth, error) &&
                  apply_settings(loader, &assignments, error);
    fclose(file);
    free(assignments.items);
    return loaded;
}

static bool fail_to_open(const char *gpu, const char *path, Error *error)
{
    if (errno != ENOENT || strpbrk(gpu, "/."))
        return fail(error, ERROR_NOT_FOUND, "cannot open %s: %s", path, strerror(errno));
    Nearest nearest = {.typed = gpu};
    for (size_t i = 0; i < preset_count; i++)
        nearest_offer(&nearest, presets[i].name);
    return fail(error, ERROR_NOT_FOUND,
                "no preset or file is called '%.200s'%s `heddle gpus` lists the presets", gpu,
                nearest_is_close(&nearest) ? nearest_hint(&nearest) : ";");
}

static bool load_gpu(Loader *loader, const char *gpu, const char *including_file, unsigned depth,
                     Error *error)
{
    const Preset *preset = presets;
    while (preset < presets + preset_count && strcasecmp(preset->name, gpu) != 0)
        preset++;
    bool is_preset = preset < presets + preset_count;

    /* A base's path is relative to the file that names it. */
    const char *slash = *gpu && *gpu != '/' ? strrchr(including_file, '/') : NULL;
    char *path =
        is_preset ? text_format("gpus/%s.ini", preset->name)
                  : text_format("%.*s%s", slash ? (int)(slash + 1 - including_file) : 0, including_file, gpu);
    FILE *file = is_preset ? fmemopen((void *)preset->text, strlen(preset->text), "r") : fopen(path, "re");
    bool loaded = file ? load_file(loader, file, path, depth, error) : fail_to_open(gpu, path, error);
    free(path);
    return loaded;
}

static bool apply_overrides(Loader *loader, const ConfigRequest *request, Error *error)
{
    LIST_EACH(override, request->overrides) {
        const char *equals = strchr(*override, '=');
        if (!equals)
            return fail(error, ERROR_INVALID, "--set %s: expected KEY=VALUE, such as l1.size=64KiB",
                        *override);
        char *origin = text_format("--set %.200s", *override);
        Assignment assignment = assignment_make(
            &loader->arena, arena_string(&loader->arena, *override, equals - *override), equals + 1, origin);
        free(origin);
        if (!apply(loader, &assignment, error))
            return false;
    }
    return true;
}

static bool check_combinations(const Loader *loader, Error *error)
{
    Conflict conflict;
    if (config_check(loader->config, &conflict, error))
        return true;
    const char *origin = "the defaults";
    LIST_EACH(change, loader->changes)
        for (const uint64_t **field = conflict.fields; *field; field++)
            if (*field == setting_field(loader->config, change->setting))
                origin = change->origin;
    return fail_at(origin, error);
}

bool config_load(const ConfigRequest *request, Config *config, Error *error)
{
    Loader loader = {.config = config};
    config_init_with(config, request->plugins);
    bool loaded = load_gpu(&loader, request->gpu, "", 0, error) && apply_overrides(&loader, request, error) &&
                  check_combinations(&loader, error);
    free(loader.changes.items);
    arena_free(&loader.arena);
    return loaded;
}
