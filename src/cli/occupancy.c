/* `heddle occupancy`: how many work-groups of a described kernel fit on a core, and what keeps out another.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "base/session_protocol.h"
#include "cli/command_line.h"
#include "cli/config_load.h"
#include "cli/console.h"
#include "cli/page_file.h"
#include "cli/subcommands.h"
#include "cli/values.h"
#include "report/bottleneck.h"
#include "report/occupancy_curves.h"
#include "report/page/page.h"

#define OPTIONS(X)                                                                                       \
    X(GPU, "gpu", "NAME|FILE", "a preset or a configuration file (default: " DEFAULT_GPU ")")            \
    X(SET, "set", "KEY=VALUE", "override one setting; may be repeated")                                  \
    X(BLOCK, "block", "N", "threads in a work-group")                                                    \
    X(REGISTERS, "registers", "N", "registers of a thread (default: too few to matter)")                 \
    X(SHARED, "shared", "BYTES", "shared memory of a work-group, such as 4096 or 48KiB (default: 0)")    \
    X(SCALAR_REGISTERS, "scalar-registers", "N", "scalar registers of a wavefront, on GCN (default: 0)") \
    X(PLOT, "plot", "FILE.html", "draw the resident warps against block size, registers and shared memory")

typedef enum { OPTIONS(AS_OPTION_ID) OPTION_COUNT } OptionId;
static const OptionRow rows[] = {OPTIONS(AS_OPTION_ROW)};

enum { MOST_SCALAR_REGISTERS = 112 };

typedef struct {
    ConfigRequest gpu;
    const char *typed[OPTION_COUNT]; /* NULL if not given */
    bool wants_help;
} Request;

static void print_help(void)
{
    puts("usage: heddle occupancy --block N [OPTIONS]\n\n"
         "Says how many work-groups and warps of a kernel fit on a core, and what keeps out another.\n");
    option_table_print(rows, OPTION_COUNT, stdout);
}

static bool read_request(int argc, char **argv, Request *request, Error *error)
{
    CommandLine line = {.argc = argc, .argv = argv, .rows = rows, .row_count = OPTION_COUNT};
    for (int id; (id = command_line_next(&line, error)) != NO_MORE_OPTIONS;) {
        if (id == BAD_OPTION)
            return false;
        if (id == HELP_OPTION)
            request->wants_help = true;
        else if (id == OPTION_GPU)
            request->gpu.gpu = optarg;
        else if (id == OPTION_SET)
            LIST_PUSH(request->gpu.overrides, optarg);
        else
            request->typed[id] = optarg;
    }
    return optind == argc || fail(error, ERROR_INVALID, "occupancy does not expect '%s'", argv[optind]);
}

static bool read_amount(const Request *request, OptionId id, uint64_t least, uint64_t most, uint32_t *amount,
                        Error *error)
{
    const char *text = request->typed[id];
    uint64_t count = 0;
    if (text &&
        !(parse_count(text, id == OPTION_SHARED ? "bytes" : "", &count) && count >= least && count <= most))
        return fail(error, ERROR_INVALID,
                    "--%s takes a whole number from %" PRIu64 " to %" PRIu64 " on %s, not '%s'",
                    rows[id].name, least, most, request->gpu.gpu, text);
    *amount = count;
    return true;
}

static bool read_demand(const Request *request, const Config *config, Demand *demand, Error *error)
{
    if (!request->typed[OPTION_BLOCK])
        return fail(error, ERROR_INVALID, "occupancy needs --block N, the threads in a work-group");
    if (request->typed[OPTION_SCALAR_REGISTERS] && config_isa(config) != ISA_GCN)
        return fail(error, ERROR_INVALID, "--scalar-registers is for GCN and CDNA; %s has none",
                    request->gpu.gpu);
    return read_amount(request, OPTION_BLOCK, 1, config->core_max_group_threads, &demand->threads, error) &&
           read_amount(request, OPTION_REGISTERS, 0, most_registers(config), &demand->registers, error) &&
           read_amount(request, OPTION_SHARED, 0, config_shared_capacity(config), &demand->shared_bytes,
                       error) &&
           read_amount(request, OPTION_SCALAR_REGISTERS, 0, MOST_SCALAR_REGISTERS, &demand->scalar_registers,
                       error);
}

static bool plot(const Request *request, const Config *config, Demand demand, Error *error)
{
    Output page;
    if (!page_file_open(&page, "--plot", request->typed[OPTION_PLOT], error))
        return false;
    page_write_label(page.file, request->gpu.gpu);
    FILE *data = page_open_data(page.file, "occupancy");
    occupancy_write_curves(data, config, demand);
    fclose(data);
    return page_file_close(&page, error);
}

static bool answer(const Request *request, Error *error)
{
    Config config;
    Demand demand = {0};
    if (!config_load(&request->gpu, &config, error) || !read_demand(request, &config, &demand, error) ||
        (request->typed[OPTION_PLOT] && !plot(request, &config, demand, error)))
        return false;
    Occupancy occupancy = occupancy_of_demand(&config, demand);
    uint32_t warps = occupancy.groups_per_core * occupancy.warps;
    uint32_t slots = config.core_max_threads / config.core_warp_size;
    printf("work-groups per core  %u%s\n"
           "warps per core        %u of %u\n"
           "occupancy             %.1f%%\n"
           "limited by            %s\n",
           occupancy.groups_per_core, warps ? "" : " (the launch would be refused)", warps, slots,
           100.0 * warps / slots, occupancy_limit_name(occupancy.limit));
    return true;
}

int occupancy_main(int argc, char **argv)
{
    Request request = {.gpu.gpu = DEFAULT_GPU};
    Error error;
    bool succeeded =
        read_request(argc, argv, &request, &error) && (request.wants_help || answer(&request, &error));
    if (!succeeded)
        say("%s", error.message);
    else if (request.wants_help)
        print_help();
    free(request.gpu.overrides.items);
    return succeeded ? 0 : EXIT_REFUSED;
}
