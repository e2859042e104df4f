#include "cli/calibrate/measurements.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/nearest.h"
#include "cli/text_file.h"
#include "cli/values.h"
#include "report/text.h"

#define HEADER "benchmark,variant,x,value,unit"
#define BLANKS " \t"
enum { BENCHMARK_FIELD, VARIANT_FIELD, X_FIELD, VALUE_FIELD, UNIT_FIELD, FIELD_COUNT };

typedef struct {
    char *fields[FIELD_COUNT];
    const char *flaw; /* why the line is no row */
    int line;
} Row;

static const struct {
    const char *group, *key, *unit;
    bool is_count, is_needed;
} fact_rows[] = {
#define AS_FACT_ROW(id, ...) {__VA_ARGS__},
    FACTS(AS_FACT_ROW)};

static const struct {
    const char *name, *unit;
} benchmarks[] = {
#define BENCHMARK(name, kernel, variants, usual, least, most, threads, unit, meaning) {#name, unit},
#include "micro/benchmarks.def"
};

static char *trim(char *text)
{
    size_t length = strlen(text);
    while (length && isspace((uint8_t)text[length - 1]))
        text[--length] = '\0';
    return text + strspn(text, BLANKS);
}

/* field = text without commas | '"' text with its quotes doubled '"'. Leaves *rest NULL after the last. */
static char *take_field(char **rest, Row *row)
{
    char *field = *rest + strspn(*rest, BLANKS);
    if (*field != '"')
        return trim(strsep(rest, ","));
    char *from = field + 1, *to = field;
    for (; *from && (*from != '"' || from[1] == '"'); from++) {
        from += *from == '"';
        *to++ = *from;
    }
    *rest = *from ? from + 1 : from;
    if (!*from || *trim(strsep(rest, ",")))
        row->flaw = "a quoted field does not end at its closing quote";
    *to = '\0';
    return trim(field);
}

/* row = field "," field "," field "," field ["," field] {","} | "#" comment */
static Row split_row(Arena *arena, const char *text, size_t length, int line)
{
    Row row = {.line = line};
    char *rest = trim(arena_string(arena, text, length));
    if (*rest == '#')
        *rest = '\0';
    size_t count = 0;
    for (; rest; count++) {
        char *field = take_field(&rest, &row);
        if (count < FIELD_COUNT)
            row.fields[count] = field;
        else if (*field)
            row.flaw = "there are too many fields";
    }
    if (count <= VALUE_FIELD && *row.fields[0] && !row.flaw)
        row.flaw = "there are too few fields";
    for (; count < FIELD_COUNT; count++)
        row.fields[count] = arena_string(arena, "", 0);
    for (char *letter = row.fields[VARIANT_FIELD]; *letter; letter++)
        *letter = (char)tolower((uint8_t)*letter);
    return row;
}

static bool row_is(const Row *row, const char *fields)
{
    char *const *field = row->fields;
    char *joined = text_format("%s,%s,%s,%s,%s", field[0], field[1], field[2], field[3], field[4]);
    bool is_same = strcasecmp(joined, fields) == 0;
    free(joined);
    return is_same;
}

static FactId fact_of(const Row *row)
{
    FactId id = 0;
    while (id < FACT_COUNT && (strcasecmp(row->fields[BENCHMARK_FIELD], fact_rows[id].group) != 0 ||
                               strcmp(row->fields[VARIANT_FIELD], fact_rows[id].key) != 0))
        id++;
    return id;
}

static bool add_fact(Measurements *figures, FactId id, const Row *row, Error *error)
{
    const char *group = fact_rows[id].group, *key = fact_rows[id].key, *unit = row->fields[UNIT_FIELD];
    Fact fact = {.text = row->fields[VALUE_FIELD], .line = row->line}, *known = &figures->facts[id];
    if (fact_rows[id].is_count && !(parse_count(fact.text, "", &fact.count) && fact.count))
        return fail(error, ERROR_INVALID, "%s,%s is '%.100s', but must be a whole number above 0", group, key,
                    fact.text);
    if (id == FACT_FORMAT && fact.count > RESULTS_FORMAT)
        return fail(error, ERROR_UNSUPPORTED,
                    "format %" PRIu64 " is newer than this Heddle reads, which is %d; use a newer Heddle",
                    fact.count, RESULTS_FORMAT);
    if (*unit && strcasecmp(unit, fact_rows[id].unit) != 0)
        return fail(error, ERROR_INVALID, "the unit of %s,%s is '%s', not '%.100s'", group, key,
                    fact_rows[id].unit, unit);
    if (known->text && strcmp(known->text, fact.text) != 0)
        return fail(error, ERROR_INVALID, "line %d gives %s,%s another value", known->line, group, key);
    if (*fact.text)
        *known = fact;
    return true;
}

static bool name_benchmark(Measurement *figure, const char *name, Error *error)
{
    Nearest nearest = {.typed = name};
    for (size_t i = 0; i < COUNT_OF(benchmarks); i++) {
        if (strcasecmp(name, benchmarks[i].name) == 0) {
            figure->benchmark = benchmarks[i].name;
            figure->unit = benchmarks[i].unit;
            return true;
        }
        nearest_offer(&nearest, benchmarks[i].name);
    }
    return fail(error, ERROR_INVALID, "there is no benchmark '%.100s'%s", name, nearest_hint(&nearest));
}

static bool add_figure(Measurements *figures, const Row *row, Error *error)
{
    const char *x = row->fields[X_FIELD], *value = row->fields[VALUE_FIELD], *unit = row->fields[UNIT_FIELD];
    char *end;
    Measurement figure = {
        .variant = row->fields[VARIANT_FIELD], .value = strtod(value, &end), .line = row->line};
    if (!name_benchmark(&figure, row->fields[BENCHMARK_FIELD], error))
        return false;
    char *series = text_format("%s%s%s", figure.benchmark, *figure.variant ? "/" : "", figure.variant);
    figure.series = arena_string(&figures->arena, series, strlen(series));
    free(series);
    if (!parse_count(x, "", &figure.x))
        return fail(error, ERROR_INVALID, "x is '%.100s', but must be a whole number", x);
    if (*end || !isfinite(figure.value) || figure.value <= 0)
        return fail(error, ERROR_INVALID, "%.100s:%s is '%.100s', but must be a finite number above 0",
                    figure.series, x, value);
    if (strcasecmp(unit, figure.unit) != 0)
        return fail(error, ERROR_INVALID, "the unit of %s is '%s', not '%.100s'", figure.benchmark,
                    figure.unit, unit);
    const Measurement *known = measurements_find(figures, figure.series, figure.x);
    if (known && known->value != figure.value)
        return fail(error, ERROR_INVALID, "line %d gives %.100s:%s another value", known->line, figure.series,
                    x);
    if (!known)
        LIST_PUSH(figures->all, figure);
    return true;
}

static bool add_row(Measurements *figures, const Row *row, Error *error)
{
    const char *first = row->fields[BENCHMARK_FIELD];
    if (row->flaw)
        return fail(error, ERROR_INVALID, "%s; expected " HEADER ", separated by commas", row->flaw);
    if (row_is(row, ",,,,") || row_is(row, HEADER))
        return true;
    if (fact_of(row) < FACT_COUNT)
        return add_fact(figures, fact_of(row), row, error);
    if (row->line == 1 && !isdigit((uint8_t)*row->fields[X_FIELD]))
        return fail(error, ERROR_INVALID, "expected the header " HEADER);
    /* A user may note more about the device than a fit reads. */
    return strcasecmp(first, "device") == 0 || strcasecmp(first, "suite") == 0 ||
           add_figure(figures, row, error);
}

bool measurements_add_line(Measurements *figures, const char *line, Error *error)
{
    Row row = split_row(&figures->arena, line, strlen(line), 0);
    return add_row(figures, &row, error);
}

static bool add_text(Measurements *figures, const char *text, const char *path, Error *error)
{
    LIST(Row) rows = {0};
    while (*text) {
        size_t length = strcspn(text, "\r\n");
        Row row = split_row(&figures->arena, text, length, (int)rows.count + 1);
        LIST_PUSH(rows, row);
        text += length;
        text += *text == '\r';
        text += *text == '\n';
    }
    /* The format comes first, since a newer one explains whatever else is wrong. */
    const Row *bad = NULL;
    LIST_EACH(row, rows)
        if (!bad && fact_of(row) == FACT_FORMAT && !add_fact(figures, FACT_FORMAT, row, error))
            bad = row;
    LIST_EACH(row, rows)
        if (!bad && !add_row(figures, row, error))
            bad = row;
    bool added = !bad || fail(error, error->kind, "%s:%d: %s", path, bad->line, error->message);
    free(rows.items);
    return added;
}

bool measurements_read(Measurements *figures, const char *path, Error *error)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return fail(error, ERROR_NOT_FOUND, "cannot open %s: %s", path, strerror(errno));
    const char *text = text_file_read(file, path, &figures->arena, error);
    fclose(file);
    return text && add_text(figures, text, path, error);
}

void measurements_write(const Measurements *figures, FILE *out)
{
    fputs(HEADER "\n", out);
    for (FactId id = 0; id < FACT_COUNT; id++)
        if (figures->facts[id].text)
            fprintf(out, "%s,%s,,%s,%s\n", fact_rows[id].group, fact_rows[id].key, figures->facts[id].text,
                    fact_rows[id].unit);
    LIST_EACH(figure, figures->all)
        fprintf(out, "%s,%s,%" PRIu64 ",%g,%s\n", figure->benchmark, figure->variant, figure->x,
                figure->value, figure->unit);
}

void measurements_free(Measurements *figures)
{
    free(figures->all.items);
    arena_free(&figures->arena);
    *figures = (Measurements){0};
}

const Measurement *measurements_find(const Measurements *figures, const char *series, uint64_t x)
{
    LIST_EACH(figure, figures->all)
        if (figure->x == x && strcmp(figure->series, series) == 0)
            return figure;
    return NULL;
}

bool measurements_check_facts(const Measurements *figures, Error *error)
{
    bool complete = true;
    for (FactId id = 0; id < FACT_COUNT; id++)
        if (fact_rows[id].is_needed && !figures->facts[id].text)
            complete = fail(error, ERROR_INVALID, "%s '%s,%s'%s",
                            complete ? "it lacks the rows" : error->message, fact_rows[id].group,
                            fact_rows[id].key, id == FACT_L2 ? " (which --l2 SIZE can stand for)" : "");
    return complete;
}
