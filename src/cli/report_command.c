/* `heddle report`: the page of one saved run, or of two side by side. */
#include <sys/stat.h>

#include "base/session_protocol.h"
#include "cli/command_line.h"
#include "cli/console.h"
#include "cli/page_file.h"
#include "cli/saved_statistics.h"
#include "cli/subcommands.h"
#include "report/page/analysis.h"
#include "report/page/page.h"

#define USAGE "heddle report A.json [B.json] [--output FILE.html]"
#define DEFAULT_OUTPUT "report.html"

enum { MAX_RUNS = 2 };

static void write_run(FILE *out, const char *path, const SavedStatistics *saved)
{
    page_write_label(out, path);
    FILE *data = page_open_data(out, "statistics");
    json_dumpf(saved->root, data, JSON_COMPACT);
    fclose(data);

    data = page_open_data(out, "analysis");
    Analysis *analysis = analysis_begin(data, &saved->config);
    for (size_t number = 0; number < json_array_size(saved->launches); number++) {
        KernelRecord record;
        const char *name = saved_statistics_launch(saved, number, &record);
        analysis_add(analysis, name, &record);
    }
    analysis_end(analysis);
    fclose(data);
    if (!json_object_get(saved->root, "profile"))
        say("%s has no figures by line or over time; `heddle run --profile --stats FILE.json` saves them",
            path);
}

static bool check_distinct(const char *input, const char *output, Error *error)
{
    struct stat read, written;
    if (stat(input, &read) == 0 && stat(output, &written) == 0 && read.st_dev == written.st_dev &&
        read.st_ino == written.st_ino)
        return fail(error, ERROR_INVALID, "%s would overwrite the statistics in %s", output, input);
    return true;
}

static bool make_page(char **paths, int count, const char *output, Error *error)
{
    if (count < 1 || count > MAX_RUNS)
        return fail(error, ERROR_INVALID, "report takes one file of statistics, or two to compare: " USAGE);
    SavedStatistics runs[MAX_RUNS] = {0};
    bool loaded = true;
    for (int i = 0; i < count && loaded; i++)
        loaded = saved_statistics_load(&runs[i], paths[i], error) && check_distinct(paths[i], output, error);
    Output page;
    bool is_open = loaded && page_file_open(&page, "--output", output, error);
    for (int i = 0; i < count; i++) {
        if (is_open)
            write_run(page.file, paths[i], &runs[i]);
        saved_statistics_free(&runs[i]);
    }
    return is_open && page_file_close(&page, error);
}

int report_main(int argc, char **argv)
{
    static const OptionRow output_row = {"output", "FILE.html",
                                         "where the page goes (default: " DEFAULT_OUTPUT ")", 0};
    CommandLine line = {.argc = argc, .argv = argv, .rows = &output_row, .row_count = 1};
    const char *output = DEFAULT_OUTPUT;
    Error error;
    int id;
    while ((id = command_line_next(&line, &error)) >= 0)
        output = optarg;
    if (id == HELP_OPTION) {
        puts("usage: " USAGE "\n\n"
             "Makes a page of the statistics that `heddle run --profile --stats A.json` saved, or compares "
             "two\n"
             "runs. Without --profile the page has no figures by line or over time.\n");
        option_table_print(&output_row, 1, stdout);
        return 0;
    }
    if (id == BAD_OPTION || !make_page(argv + optind, argc - optind, output, &error)) {
        say("%s", error.message);
        return EXIT_REFUSED;
    }
    say("wrote %s", output);
    return 0;
}
