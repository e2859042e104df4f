/* The heddle command: picks a subcommand. */
#include <errno.h>
#include <locale.h>
#include <string.h>

#include "base/session_protocol.h"
#include "cli/calibrate/calibrate.h"
#include "cli/console.h"
#include "cli/listings.h"
#include "cli/nearest.h"
#include "cli/plugins.h"
#include "cli/run.h"
#include "cli/subcommands.h"

static void print_help(FILE *out)
{
    fputs("Heddle runs a GPU program on a simulated GPU, and reports each kernel's cycles.\n\n"
          "usage: heddle run [OPTIONS] [--] PROGRAM [ARGUMENTS]\n"
          "       heddle gpus                               list the presets\n"
          "       heddle config NAME|FILE [--set KEY=VALUE] print every setting, its unit and its meaning\n"
          "       heddle counters                           list the counters in the statistics\n"
          "       heddle report A.json [B.json]             make a page of saved statistics, or compare two "
          "runs\n"
          "       heddle occupancy --block N ...            say how many work-groups fit on a core, and why\n"
          "       heddle disasm FILE                        list the kernels of a program or a code object\n"
          "       heddle sweep FILE                         run programs against a grid of settings\n"
          "       heddle inject [OPTIONS] [--] PROGRAM      run a campaign of random faults\n"
          "       heddle calibrate --measure [FILE]         measure a GPU with the microbenchmarks\n"
          "       heddle calibrate --fit FILE --base PRESET write a preset that models it\n"
          "       heddle --help | --version\n\n"
          "options of run:\n",
          out);
    options_print_help(OPTIONS_OF_RUN, out);
    fputs("\noptions of calibrate, which also takes --gpu, --set and --threads:\n", out);
    options_print_help(OPTIONS_OF_CALIBRATE, out);
    fputs("\nThe exit status is the program's own, except: 123 deadlock, or a checker's finding;\n"
          "124 a limit was reached; 125 a bad option or configuration, or something unsupported;\n"
          "126 and 127 the program could not be started or found; 128+n signal n.\n",
          out);
}

static int refuse(const Error *error)
{
    say("%s", error->message);
    return EXIT_REFUSED;
}

static int command_help(Options *options, Error *error)
{
    print_help(stdout);
    return 0;
}

static int command_version(Options *options, Error *error)
{
    puts("heddle " HEDDLE_VERSION);
    return 0;
}

static int command_run(Options *options, Error *error)
{
    if (!*options->operands) {
        say("run needs a program: heddle run [OPTIONS] [--] PROGRAM [ARGUMENTS]");
        return EXIT_REFUSED;
    }
    return config_load(&options->gpu, &options->run.config, error) ? run_program(options) : refuse(error);
}

static int command_config(Options *options, Error *error)
{
    if (*options->operands)
        options->gpu.gpu = *options->operands;
    if (!config_load(&options->gpu, &options->run.config, error))
        return refuse(error);
    print_config(&options->run.config);
    return 0;
}

static int command_gpus(Options *options, Error *error) { return print_presets(error) ? 0 : refuse(error); }

static int command_counters(Options *options, Error *error)
{
    print_counters();
    return 0;
}

static int command_calibrate(Options *options, Error *error)
{
    return calibrate(options, error) ? 0 : refuse(error);
}

typedef struct {
    const char *name;
    int (*perform)(Options *options, Error *error); /* returns the exit status */
    OptionSet options;
    size_t max_operands;
} Command;

static const Command commands[] = {
    {"run", command_run, OPTIONS_OF_RUN, SIZE_MAX},
    {"config", command_config, OPTIONS_OF_CONFIG, 1},
    {"gpus", command_gpus, NO_OPTIONS, 0},
    {"counters", command_counters, OPTIONS_OF_COUNTERS, 0},
    {"calibrate", command_calibrate, OPTIONS_OF_CALIBRATE, 1},
    {"help", command_help, NO_OPTIONS, 1},
    {"--help", command_help, NO_OPTIONS, 1},
    {"-h", command_help, NO_OPTIONS, 1},
    {"--version", command_version, NO_OPTIONS, 0},
};

/* These read their own options. */
static const struct {
    const char *name;
    int (*main)(int argc, char **argv);
} subcommands[] = {{"report", report_main},
                   {"occupancy", occupancy_main},
                   {"disasm", disasm_main},
                   {"sweep", sweep_main},
                   {"inject", inject_main}};

static int flush_output(int status)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    say("cannot write to standard output: %s", strerror(errno));
    return EXIT_REFUSED;
}

static int perform(const Command *command, int argc, char **argv)
{
    Options options;
    Error error;
    int status = EXIT_REFUSED;
    if (!options_parse(argc, argv, command->options, &options, &error) || !plugins_load(&options, &error))
        refuse(&error);
    else if (options.wants_help)
        status = command_help(&options, &error);
    else if ((size_t)(argv + argc - options.operands) > command->max_operands)
        say("%s does not expect '%s'", command->name, options.operands[command->max_operands]);
    else
        status = command->perform(&options, &error);
    options_free(&options);
    return flush_output(status);
}

int main(int argc, char **argv)
{
    /* Text is UTF-8, whatever the user's locale, so that statistics are the same on any host. */
    setlocale(LC_CTYPE, "C.UTF-8");
    if (argc < 2) {
        print_help(stderr);
        return EXIT_REFUSED;
    }
    Nearest nearest = {.typed = argv[1]};
    for (const Command *command = commands; command < commands + COUNT_OF(commands); command++) {
        if (strcmp(command->name, argv[1]) == 0)
            return perform(command, argc - 1, argv + 1);
        nearest_offer(&nearest, command->name);
    }
    for (size_t i = 0; i < COUNT_OF(subcommands); i++) {
        if (strcmp(subcommands[i].name, argv[1]) == 0)
            return flush_output(subcommands[i].main(argc - 1, argv + 1));
        nearest_offer(&nearest, subcommands[i].name);
    }
    if (nearest_is_close(&nearest))
        say("unknown command '%s'%s", argv[1], nearest_hint(&nearest));
    else
        say("unknown command '%s'; to simulate a program: heddle run [OPTIONS] PROGRAM", argv[1]);
    return EXIT_REFUSED;
}
