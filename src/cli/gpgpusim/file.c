/* Looks a file's options up in table.def, runs each row, and lists the options that are left. */
#include "cli/gpgpusim/file.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/settings.h"
#include "cli/console.h"
#include "cli/gpgpusim/import.h"
#include "report/text.h"

typedef struct {
    const char *option, *initial, *setting;
    void (*rule)(Import *import);
    Form form;
    bool is_fixed;
} Row;

static const Row rows[SIM_OPTION_COUNT] = {
#define COPY(id, option, initial, form, setting) {option, initial, setting, NULL, FORM_##form, false},
#define RULE(id, option, initial, form, function) {option, initial, NULL, function, FORM_##form, false},
#define PART(id, option, initial, form) {option, initial, NULL, NULL, FORM_##form, false},
#define SAME(id, option, value) {option, value, NULL, NULL, FORM_NUMBER, true},
#include "cli/gpgpusim/table.def"
};

/* What GPGPU-Sim's GPUs have whatever the file says, where a preset would differ. */
static const char *const implied[][2] = {
    {"gpu.name", "GPGPU-Sim configuration"},
    {"core.divergence", "stack"},
    {"dispatch.rate", "1000"},
    {"dispatch.warp_interval", "0"},
    {"shared.reserved", "0"},
    {"shared.conflict_latency", "0"},
    {"l1.reserved", "0"},
    {"l1.indexing", "even"},
    {"tlb.entries", "0"},
    {"l2.sides", "1"},
    {"l2.indexing", "even"},
    {"l2.merge_interval", "0"},
    {"dram.t_rfc", "0"},
};

bool gpgpusim_is_config(const char *name)
{
    const char *suffix = strrchr(name, '.');
    return suffix && strcasecmp(suffix, ".config") == 0;
}

void import_word(Import *import, SimOption from, const char *setting, const char *word)
{
    LIST_PUSH(*import->assignments,
              assignment_make(import->arena, setting, word, import->inputs[from].origin));
}

void import_exact(Import *import, SimOption from, const char *setting, double number)
{
    char *digits = text_format("%.0f", round(number));
    import_word(import, from, setting, digits);
    free(digits);
}

void import_nearest(Import *import, SimOption from, const char *name, double number)
{
    const Setting *setting = settings;
    for (; strcmp(setting->name, name) != 0; setting++)
        assert(setting + 1 < settings + setting_count);
    uint64_t nearest = (uint64_t)fmin(fmax(round(number), (double)setting->least), (double)setting->most);
    if (setting->kind == SETTING_POWER_OF_TWO)
        nearest = bit(highest_bit(nearest));
    if (isfinite(number) && (double)nearest != round(number))
        import_note(import, from, "%s cannot be %.0f, and is %.0f", name, round(number), (double)nearest);
    import_exact(import, from, name, (double)nearest);
}

void import_note(const Import *import, SimOption from, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *note = text_vformat(format, arguments);
    va_end(arguments);
    say("%s: %s", import->inputs[from].origin, note);
    free(note);
}

static const Row *row_of(const Assignment *option)
{
    for (const Row *row = rows; row < rows + SIM_OPTION_COUNT; row++)
        if (strcasecmp(row->option, option->key) == 0)
            return row;
    return NULL;
}

static bool take_value(Import *import, const Row *row, const char *text, const char *place, Error *error)
{
    SimInput *input = &import->inputs[row - rows];
    char *origin = text_format("%s: -%s%s", place, row->option, text == row->initial ? " (left out)" : "");
    input->origin = arena_string(import->arena, origin, strlen(origin));
    free(origin);
    input->text = row->is_fixed && !*text ? "1" : text;
    return gpgpusim_value_parse(row->form, input->text, &input->value, error) ||
           fail(error, ERROR_INVALID, "%s %s", input->origin, error->message);
}

/* The last of an option's values wins in silence: appending is how Accel-Sim varies a configuration. */
static bool take_values(Import *import, const Assignments *options, const char *name, Error *error)
{
    bool knows_any = false;
    LIST_EACH(option, *options) {
        if (strcasecmp(option->key, "config") == 0)
            return fail(error, ERROR_UNSUPPORTED,
                        "%s: -config is not supported; put that file's text in its place", option->origin);
        const Row *row = row_of(option);
        if (row && !take_value(import, row, option->value, option->origin, error))
            return false;
        knows_any |= row != NULL;
    }
    if (!knows_any)
        return fail(error, ERROR_INVALID,
                    "%s describes no GPU; a file whose name ends in .config holds GPGPU-Sim's options, such "
                    "as '-gpgpu_n_clusters 80'",
                    name);
    for (const Row *row = rows; row < rows + SIM_OPTION_COUNT; row++)
        if (!import->inputs[row - rows].text && !take_value(import, row, row->initial, name, error))
            return false;
    return true;
}

static void apply_rows(Import *import, const char *name)
{
    for (SimOption option = 0; option < SIM_OPTION_COUNT; option++) {
        const Row *row = &rows[option];
        double number = import->inputs[option].value.fields[0];
        if (row->rule)
            row->rule(import);
        else if (row->setting)
            (row->form == FORM_FLAG ? import_exact : import_nearest)(import, option, row->setting, number);
    }
    for (size_t i = 0; i < COUNT_OF(implied); i++)
        LIST_PUSH(*import->assignments, assignment_make(import->arena, implied[i][0], implied[i][1], name));
}

static bool is_mapped(const Import *import, const Assignment *option)
{
    const Row *row = row_of(option);
    return row &&
           (!row->is_fixed || import->inputs[row - rows].value.fields[0] == strtod(row->initial, NULL));
}

static int compare_keys(const void *a, const void *b)
{
    return strcasecmp(((const Assignment *)a)->key, ((const Assignment *)b)->key);
}

static void list_unmapped(const Import *import, Assignments *options, const char *name)
{
    enum { WIDTH = 100 };
    qsort(options->items, options->count, sizeof *options->items, compare_keys);
    size_t column = 0;
    LIST_EACH(option, *options) {
        if (is_mapped(import, option) || (option > options->items && compare_keys(option - 1, option) == 0))
            continue;
        if (!column)
            say("%s: these options are not mapped, and have no effect:", name);
        if (column && column + strlen(option->key) > WIDTH) {
            fputc('\n', stderr);
            column = 0;
        }
        column += (size_t)fprintf(stderr, "%s-%s", column ? " " : "  ", option->key);
    }
    if (column)
        fputc('\n', stderr);
}

bool gpgpusim_file_read(FILE *file, const char *name, Arena *arena, Assignments *assignments, Error *error)
{
    Assignments options = {0};
    Import import = {.assignments = assignments, .arena = arena};
    bool is_good = gpgpusim_options_read(file, name, arena, &options, error) &&
                   take_values(&import, &options, name, error);
    if (is_good) {
        apply_rows(&import, name);
        list_unmapped(&import, &options, name);
    }
    free(options.items);
    return is_good;
}
