#include "cli/sweep/plot.h"

#include <math.h>
#include <string.h>

#include "cli/values.h"
#include "report/text.h"

/* In pixels. A panel is its chart and the margins around that. */
enum { CHART_WIDTH = 360, CHART_HEIGHT = 200, LEFT = 64, RIGHT = 16, TOP = 36, BOTTOM = 52, LINE = 18 };
enum { PANEL_WIDTH = LEFT + CHART_WIDTH + RIGHT, PANEL_HEIGHT = TOP + CHART_HEIGHT + BOTTOM };
enum { LETTER_WIDTH = 7, MAX_COLUMNS = 3 };

/* Okabe and Ito's colours, which colour-blind readers can tell apart. */
static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                      "#e69f00", "#56b4e9", "#000"};
static const struct {
    const char *dashes;
    double opacity; /* of a bar */
} patterns[] = {{"none", 1}, {"7 3", 0.7}, {"2 3", 0.45}, {"7 3 2 3", 0.2}};
enum { MAX_NAMED_SERIES = COUNT_OF(colours) * COUNT_OF(patterns) };

typedef struct {
    FILE *out;
    SweepFile *sweep;
    const Outcomes *outcomes;
    const Axis *x_axis;
    size_t series_count;
    bool has_lines;

    /* Of the panel being drawn. */
    size_t program;
    const PlottedFigure *figure;
    double y_top;
} Plot;

static const char *escaped(const Plot *plot, const char *text)
{
    Arena *arena = &plot->sweep->arena;
    char *printable = arena_format(arena, "%s", text);
    text_make_printable(printable);
    char *result = arena_allocate(arena, strlen(printable) * strlen("&#60;") + 1, 1), *end = result;
    for (const char *at = printable; *at; at++)
        end += strchr("<>&", *at) ? sprintf(end, "&#%d;", *at) : sprintf(end, "%c", *at);
    return result;
}

static void draw_text(const Plot *plot, double x, double y, const char *class, const char *text)
{
    fprintf(plot->out, "<text x='%.1f' y='%.1f' class='%s'>%s</text>\n", x, y, class, escaped(plot, text));
}

static size_t configuration_at(const Plot *plot, size_t series, size_t x)
{
    size_t stride = axis_stride(plot->sweep, plot->sweep->x_axis);
    return (series / stride * plot->x_axis->values.count + x) * stride + series % stride;
}

static const Outcome *outcome_at(const Plot *plot, size_t series, size_t x)
{
    size_t first = plot->program * configuration_count(plot->sweep);
    return &plot->outcomes->points.items[first + configuration_at(plot, series, x)];
}

/* NAN where there is nothing to draw. */
static double figure_at(const Plot *plot, size_t series, size_t x)
{
    const Outcome *outcome = outcome_at(plot, series, x);
    const PlottedFigure *figure = plot->figure;
    double divisor = figure->denominator ? outcome_total(plot->outcomes, outcome, figure->denominator) : 1;
    if ((outcome->status != POINT_OK && outcome->status != POINT_LIMITED) || divisor == 0 ||
        (!outcome_has(outcome, TIMING_TIMED) && !outcome_has(outcome, TIMING_ESTIMATED)))
        return NAN;
    return outcome_total(plot->outcomes, outcome, figure->numerator) / divisor;
}

static double slot_width(const Plot *plot) { return CHART_WIDTH / (double)plot->x_axis->values.count; }
static double x_pixel(const Plot *plot, size_t x) { return slot_width(plot) * ((double)x + 0.5); }
static double y_pixel(const Plot *plot, double value) { return CHART_HEIGHT * (1 - value / plot->y_top); }

/* 1, 2 or 5 times a power of ten, such that five steps or fewer reach the largest value. */
static double tick_step(double largest)
{
    double power = pow(10, floor(log10(largest / 5))), ratio = largest / 5 / power;
    return power * (ratio <= 1 ? 1 : ratio <= 2 ? 2 : ratio <= 5 ? 5 : 10);
}

static const char *tick_label(const Plot *plot, double value)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P", "E"};
    size_t prefix = 0;
    for (; value >= 1000 && prefix + 1 < COUNT_OF(prefixes); prefix++)
        value /= 1000;
    return arena_format(&plot->sweep->arena, "%g%s", value, prefixes[prefix]);
}

static void draw_y_axis(Plot *plot)
{
    double largest = 0;
    for (size_t series = 0; series < plot->series_count; series++)
        for (size_t x = 0; x < plot->x_axis->values.count; x++)
            largest = fmax(largest, figure_at(plot, series, x));
    double step = largest > 0 ? tick_step(largest) : 1;
    int steps = (int)fmax(1, ceil(largest / step));
    plot->y_top = steps * step;
    for (int tick = 0; tick <= steps; tick++) {
        double y = y_pixel(plot, tick * step);
        fprintf(plot->out, "<path d='M0 %.1fh%d' stroke='%s'/>\n", y, CHART_WIDTH, tick ? "#ddd" : "#444");
        draw_text(plot, -6, y + 4, "end", tick_label(plot, tick * step));
    }
}

static void draw_x_axis(const Plot *plot)
{
    const Words *values = &plot->x_axis->values;
    size_t longest = 0;
    LIST_EACH(value, *values)
        longest = max_u64(longest, strlen(*value) + 1);
    size_t every = divide_up(longest * LETTER_WIDTH * values->count, CHART_WIDTH);
    /* Crowded numbers can be thinned, but every word is needed, so those take turns on two lines. */
    for (size_t x = 0; x < values->count; x += plot->has_lines ? every : 1)
        draw_text(plot, x_pixel(plot, x),
                  CHART_HEIGHT + 16 + (!plot->has_lines && every > 1 && x % 2 ? 12 : 0), "middle",
                  values->items[x]);
    draw_text(plot, CHART_WIDTH / 2.0, CHART_HEIGHT + 42, "middle", plot->x_axis->key);
}

static void open_series(const Plot *plot, size_t series)
{
    const char *colour = colours[series % COUNT_OF(colours)];
    size_t pattern = series / COUNT_OF(colours) % COUNT_OF(patterns);
    fprintf(plot->out, "<g stroke='%s' fill='%s' ", colour, colour);
    if (plot->has_lines)
        fprintf(plot->out, "stroke-width='1.8' stroke-dasharray='%s'>\n", patterns[pattern].dashes);
    else
        fprintf(plot->out, "fill-opacity='%g'>\n", patterns[pattern].opacity);
}

static void draw_line(const Plot *plot, size_t series)
{
    fputs("<path fill='none' d='", plot->out);
    bool is_joined = false;
    for (size_t x = 0; x < plot->x_axis->values.count; x++) {
        double value = figure_at(plot, series, x);
        if (!isnan(value))
            fprintf(plot->out, "%c%.1f %.1f", is_joined ? 'L' : 'M', x_pixel(plot, x), y_pixel(plot, value));
        is_joined = !isnan(value);
    }
    fputs("'/>\n", plot->out);
}

static void draw_mark(const Plot *plot, size_t series, size_t x, double value)
{
    const char *element = plot->has_lines ? "circle" : "rect";
    double y = y_pixel(plot, value), bar = 0.8 * slot_width(plot) / (double)plot->series_count;
    fprintf(plot->out, "<%s%s ", element,
            outcome_at(plot, series, x)->status == POINT_OK ? "" : " fill='#fff'");
    if (plot->has_lines)
        fprintf(plot->out, "cx='%.1f' cy='%.1f' r='3' stroke-dasharray='none'", x_pixel(plot, x), y);
    else
        fprintf(plot->out, "x='%.2f' y='%.1f' width='%.2f' height='%.1f'",
                x_pixel(plot, x) - 0.4 * slot_width(plot) + (double)series * bar, y, 0.85 * bar,
                CHART_HEIGHT - y);
    const char *label = configuration_label(plot->sweep, configuration_at(plot, series, x), SIZE_MAX);
    fprintf(plot->out, "><title>%s: %s%.12g</title></%s>\n", escaped(plot, label),
            outcome_has(outcome_at(plot, series, x), TIMING_ESTIMATED) ? "~" : "", value, element);
}

static void draw_panel(Plot *plot)
{
    size_t missing = 0;
    bool is_estimated = false, is_partial = false;
    draw_y_axis(plot);
    draw_x_axis(plot);
    for (size_t series = 0; series < plot->series_count; series++) {
        open_series(plot, series);
        if (plot->has_lines)
            draw_line(plot, series);
        for (size_t x = 0; x < plot->x_axis->values.count; x++) {
            double value = figure_at(plot, series, x);
            is_estimated |= outcome_has(outcome_at(plot, series, x), TIMING_ESTIMATED);
            is_partial |= outcome_has(outcome_at(plot, series, x), TIMING_UNTIMED);
            if (isnan(value))
                missing++;
            else
                draw_mark(plot, series, x, value);
        }
        fputs("</g>\n", plot->out);
    }
    Arena *arena = &plot->sweep->arena;
    draw_text(plot, 0, -14, "title",
              arena_format(arena, "%s: %s%s%s", plot->sweep->programs.items[plot->program].name,
                           plot->figure->title, is_partial ? ", chosen launches" : "",
                           is_estimated ? ", estimated" : ""));
    if (missing)
        draw_text(plot, CHART_WIDTH, CHART_HEIGHT + 42, "end",
                  arena_format(arena, "%zu without a value", missing));
}

static const char *series_label(const Plot *plot, size_t series)
{
    return configuration_label(plot->sweep, configuration_at(plot, series, 0), plot->sweep->x_axis);
}

/* Series that repeat a style cannot be named. */
static size_t legend_lines(const Plot *plot)
{
    return plot->series_count > MAX_NAMED_SERIES ? 1 : plot->series_count;
}

static void draw_legend(const Plot *plot, size_t top)
{
    if (plot->outcomes->count_by_status[POINT_LIMITED])
        draw_text(plot, LEFT, (double)(top + legend_lines(plot) * LINE + 4), "start",
                  "A hollow mark stopped at a limit.");
    if (plot->series_count > MAX_NAMED_SERIES) {
        draw_text(plot, LEFT, (double)top + 4, "start", "Point at a mark to see its settings.");
        return;
    }
    for (size_t series = 0, y = top; series < plot->series_count && *series_label(plot, series);
         series++, y += LINE) {
        open_series(plot, series);
        fprintf(plot->out, "<path d='M%d %zu%s'/></g>\n", LEFT, y,
                plot->has_lines ? "h28" : "m0 -5h28v10h-28z");
        draw_text(plot, LEFT + 36, (double)y + 4, "start", series_label(plot, series));
    }
}

static bool is_numeric(const Axis *axis)
{
    uint64_t number;
    LIST_EACH(value, axis->values)
        if (!parse_count(*value, "bytes", &number))
            return false;
    return true;
}

void plot_write(FILE *out, SweepFile *sweep, const Outcomes *outcomes)
{
    const Axis *x_axis = &sweep->axes.items[sweep->x_axis];
    Plot plot = {.out = out,
                 .sweep = sweep,
                 .outcomes = outcomes,
                 .x_axis = x_axis,
                 .series_count = configuration_count(sweep) / x_axis->values.count,
                 .has_lines = is_numeric(x_axis)};
    size_t figures = sweep->figures.count, panels = sweep->programs.count * figures;
    size_t columns = figures > 1 ? figures : min_u64(panels, MAX_COLUMNS);
    size_t legend_top = divide_up(panels, columns) * PANEL_HEIGHT + LINE;
    size_t width = columns * PANEL_WIDTH, height = legend_top + (legend_lines(&plot) + 1) * LINE;
    for (size_t series = 0; series < legend_lines(&plot); series++)
        width = max_u64(width, 2 * LEFT + LETTER_WIDTH * strlen(series_label(&plot, series)));

    fprintf(out,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%zu' height='%zu' viewBox='0 0 %zu %zu' "
            "font-family='sans-serif' font-size='12'>\n"
            "<style>.middle{text-anchor:middle}.end{text-anchor:end}.title{font-weight:bold}</style>\n"
            "<rect width='100%%' height='100%%' fill='#fff'/>\n",
            width, height, width, height);
    for (size_t panel = 0; panel < panels; panel++) {
        plot.program = panel / figures;
        plot.figure = &sweep->figures.items[panel % figures];
        fprintf(out, "<g transform='translate(%zu %zu)'>\n", panel % columns * PANEL_WIDTH + LEFT,
                panel / columns * PANEL_HEIGHT + TOP);
        draw_panel(&plot);
        fputs("</g>\n", out);
    }
    draw_legend(&plot, legend_top);
    fputs("</svg>\n", out);
}
