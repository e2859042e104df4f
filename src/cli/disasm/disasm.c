/* `heddle disasm`: loads a file's device code as a run would, and lists its kernels. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/demangle.h"
#include "base/session_protocol.h"
#include "cli/command_line.h"
#include "cli/config_load.h"
#include "cli/console.h"
#include "cli/disasm/print.h"
#include "cli/disasm/units.h"
#include "cli/subcommands.h"
#include "isa/evergreen/evergreen.h"
#include "isa/gcn/gcn.h"

#define OPTIONS(X)                                                                              \
    X(KERNEL, "kernel", "TEXT", "only kernels with this in their name or symbol")               \
    X(GPU, "gpu", "NAME|FILE", "only the code that this GPU would run (default: every target)") \
    X(SET, "set", "KEY=VALUE", "override one setting; may be repeated")                         \
    X(BRIEF, "brief", "", "only the kernels' resources")                                        \
    X(CLAUSES, "clauses", "", "Evergreen's code as AMD's tools lay it out, even if it cannot run")

enum { OPTIONS(AS_OPTION_ID) OPTION_COUNT };
static const OptionRow rows[] = {OPTIONS(AS_OPTION_ROW)};

static void print_help(void)
{
    puts("usage: heddle disasm [OPTIONS] FILE\n\n"
         "Lists the kernels of a CUDA or HIP program, library or object file, of PTX, a fat binary or a "
         "bundle,\n"
         "of an object for GCN or Evergreen, or of an OpenCL program's binary.\n");
    option_table_print(rows, OPTION_COUNT, stdout);
}

/* Without --gpu, these presets stand for their instruction sets. */
static const char *const usual_gpus[] = {[ISA_PTX] = "h100", [ISA_GCN] = "mi210", [ISA_EVERGREEN] = "hd5870"};

typedef struct {
    const char *path, *filter;
    ConfigRequest gpu;
    bool is_brief, by_clause, wants_help;

    SourceFiles sources;
    size_t kernels_found, kernels_listed;
    bool any_failed;
} Request;

static bool parse_arguments(int argc, char **argv, Request *request, Error *error)
{
    CommandLine line = {.argc = argc, .argv = argv, .rows = rows, .row_count = OPTION_COUNT};
    for (int id; (id = command_line_next(&line, error)) != NO_MORE_OPTIONS;) {
        switch (id) {
        case OPTION_KERNEL: request->filter = optarg; break;
        case OPTION_GPU: request->gpu.gpu = optarg; break;
        case OPTION_SET: LIST_PUSH(request->gpu.overrides, optarg); break;
        case OPTION_BRIEF: request->is_brief = true; break;
        case OPTION_CLAUSES: request->by_clause = true; break;
        case HELP_OPTION: request->wants_help = true; return true;
        default: return false;
        }
    }
    request->path = argv[optind];
    return optind == argc - 1 ||
           fail(error, ERROR_INVALID, "disasm takes one file; see heddle disasm --help");
}

/* `unit` may be NULL, for the GPU that chooses among a fat binary's PTX. */
static bool load_config(const Request *request, const Unit *unit, Config *config, Error *error)
{
    ConfigRequest gpu = {.gpu = request->gpu.gpu ?: usual_gpus[unit ? unit->isa : ISA_PTX]};
    char processor[64];
    if (unit && !request->gpu.gpu) {
        snprintf(processor, sizeof processor, "gpu.processor=%s", unit->processor);
        LIST_PUSH(gpu.overrides, processor);
    }
    LIST_EACH(setting, request->gpu.overrides)
        LIST_PUSH(gpu.overrides, *setting);
    bool loaded = config_load(&gpu, config, error);
    free(gpu.overrides.items);
    return loaded;
}

/* Names and lines of source come from the file, and must not work the terminal. */
static void write_inert(char *text, size_t size)
{
    for (char *at = text; at < text + size; at++)
        if (iscntrl((unsigned char)*at) && *at != '\n' && *at != '\t')
            *at = '?';
    fwrite(text, 1, size, stdout);
}

static bool is_wanted(const Request *request, const char *symbol)
{
    char *name = demangle(symbol, DMGL_PARAMS);
    bool matches = strstr(symbol, request->filter) || (name && strstr(name, request->filter));
    free(name);
    return matches;
}

static bool list_kernel(Request *request, const Unit *unit, const Config *config, Module *module,
                        const char *symbol, FILE *out, Error *error)
{
    if (request->by_clause)
        return evergreen_disassemble(&(EvergreenImage){request->path, unit->bytes, unit->size}, symbol, out,
                                     error);
    const Kernel *kernel = module->kernel(module, symbol, error);
    if (!kernel)
        return false;
    print_resources(out, kernel, config, cubin_registers(&unit->ptx.cubin, symbol));
    if (!request->is_brief)
        print_instructions(out, kernel, config, &request->sources);
    fputc('\n', out);
    return true;
}

/* A kernel that cannot be decoded does not keep the others from being listed. */
static void list_module(Request *request, const Unit *unit, const Config *config, Module *module)
{
    const char *symbol;
    for (size_t index = 0; (symbol = module->kernel_symbol(module, index)); index++) {
        request->kernels_found++;
        if (!is_wanted(request, symbol))
            continue;
        request->kernels_listed++;
        char *text;
        size_t size;
        FILE *out = open_memstream(&text, &size);
        Error error;
        bool listed = list_kernel(request, unit, config, module, symbol, out, &error);
        fclose(out);
        write_inert(text, size);
        free(text);
        if (!listed) {
            fflush(stdout);
            say("%s", error.message);
            request->any_failed = true;
        }
    }
}

static Module *load_unit(const char *name, const Unit *unit, const Config *config, AddressSpace *memory,
                         Error *error)
{
    if (unit->isa == ISA_PTX)
        return ptx_load(unit->ptx.texts.items, unit->ptx.texts.count, config, memory, error);
    if (unit->isa == ISA_GCN)
        return gcn_load(&(GcnImage){name, unit->bytes, unit->size}, config, memory, error);
    address_space_narrow(memory);
    return evergreen_load(&(EvergreenImage){name, unit->bytes, unit->size}, config, memory, error);
}

static bool list_unit(Request *request, const char *name, const Unit *unit, const Config *config,
                      Error *error)
{
    if (request->by_clause && unit->isa != ISA_EVERGREEN)
        return fail(error, ERROR_INVALID, "--clauses is for Evergreen, but %s has code for %s", request->path,
                    unit->processor);
    AddressSpace *memory = address_space_create(config->memory_size);
    Module *module = load_unit(name, unit, config, memory, error);
    if (module) {
        list_module(request, unit, config, module);
        module->destroy(module);
    }
    address_space_destroy(memory);
    return module;
}

static bool refuse_other_targets(const Request *request, const Units *found, const Config *config,
                                 Error *error)
{
    char targets[256] = "";
    LIST_EACH(unit, found->units)
        if (!strstr(targets, unit->processor))
            snprintf(strchr(targets, '\0'), sizeof targets - strlen(targets), "%s%s", *targets ? ", " : "",
                     unit->processor);
    return fail(error, ERROR_UNSUPPORTED, "%s is for %s, but the GPU runs %s", request->path, targets,
                config_processor_name(config));
}

static bool list_units(Request *request, const Units *found, Error *error)
{
    if (!found->units.count && found->machine_code.bytes)
        return fail(error, ERROR_UNSUPPORTED,
                    "%s has only NVIDIA's machine code, and Heddle reads PTX. Rebuild it with nvcc "
                    "-arch=sm_80, or list it with cuobjdump -sass",
                    request->path);
    if (!found->units.count)
        return fail(error, ERROR_NOT_FOUND, "%s has no device code", request->path);
    Config config;
    bool has_target = false;
    LIST_EACH(unit, found->units) {
        if (!load_config(request, unit, &config, error))
            return false;
        if (strcmp(unit->processor, config_processor_name(&config)) != 0)
            continue;
        has_target = true;
        if (!list_unit(request, found->name, unit, &config, error))
            return false;
    }
    if (!has_target)
        return refuse_other_targets(request, found, &config, error);
    if (found->machine_code.bytes)
        say("some of the device code in %s is only NVIDIA's machine code, and is not listed", request->path);
    if (!request->kernels_found)
        return fail(error, ERROR_NOT_FOUND, "%s has device code, but no kernel", request->path);
    return request->kernels_listed || fail(error, ERROR_NOT_FOUND, "no kernel of %s has \"%s\" in its name",
                                           request->path, request->filter);
}

static bool list_file(Request *request, Error *error)
{
    Config config;
    struct stat status;
    Image file;
    if (!load_config(request, NULL, &config, error))
        return false;
    if (stat(request->path, &status) == 0 && !S_ISREG(status.st_mode))
        return fail(error, ERROR_INVALID, "%s is not a plain file", request->path);
    if (!image_read(request->path, &file, error))
        return false;
    Units found = {.name = basename(request->path), .architecture = (unsigned)config.gpu_compute_capability};
    bool listed = units_find(&found, &file, error)
                      ? list_units(request, &found, error)
                      : fail(error, error->kind, "%s: %s", request->path, error->message);
    units_free(&found);
    free(file.bytes);
    return listed;
}

int disasm_main(int argc, char **argv)
{
    Request request = {.path = "", .filter = ""};
    Error error;
    bool done =
        parse_arguments(argc, argv, &request, &error) && (request.wants_help || list_file(&request, &error));
    if (request.wants_help)
        print_help();
    if ((fflush(stdout) || ferror(stdout)) && done)
        done = fail(&error, ERROR_INVALID, "cannot write the listing: %s", strerror(errno));
    if (!done)
        say("%s", error.message);
    source_files_free(&request.sources);
    free(request.gpu.overrides.items);
    return done && !request.any_failed ? 0 : EXIT_REFUSED;
}
