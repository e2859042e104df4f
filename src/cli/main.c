/* The heddle command: picks a subcommand. */
#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <string.h>

#include "base/session_protocol.h"
#include "cli/calibrate/calibrate.h"
#include "cli/console.h"
#include "cli/installation.h"
#include "cli/listings.h"
#include "cli/nearest.h"
#include "cli/plugins.h"
#include "cli/run.h"
#include "cli/subcommands.h"

#define RUN_USAGE "[OPTIONS] [--] PROGRAM [ARGUMENTS]"

static int refuse(const Error *error)
{
    say("%s", error->message);
    return EXIT_REFUSED;
}

static int command_version(Options *options, Error *error)
{
    puts("heddle " HEDDLE_VERSION);
    installation_say_left_out();
    return 0;
}

static int command_run(Options *options, Error *error)
{
    if (!*options->operands) {
        say("run needs a program: heddle run " RUN_USAGE);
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
    const char *name, *usage, *summary;
    int (*perform)(Options *options, Error *error); /* returns the exit status */
    OptionSet options;
    size_t max_operands;
    int (*main)(int argc, char **argv); /* in place of those three, if it reads its own options */
} Command;

/* The help comes from this, and the manual page and the completion from the help. A second row of a name only
 * adds a usage. */
static const Command commands[] = {
    {"run", RUN_USAGE, "simulate a program's kernels", .perform = command_run, OPTIONS_OF_RUN, SIZE_MAX},
    {"gpus", "", "list the presets", .perform = command_gpus, NO_OPTIONS},
    {"config", "[OPTIONS] [NAME|FILE]", "print every setting, its unit and its meaning",
     .perform = command_config, OPTIONS_OF_CONFIG, 1},
    {"counters", "[OPTIONS]", "list the counters in the statistics", .perform = command_counters,
     OPTIONS_OF_COUNTERS},
    {"report", "A.json [B.json]", "make a page of saved statistics, or compare two runs",
     .main = report_main},
    {"occupancy", "--block N [OPTIONS]", "say how many work-groups fit on a core, and why",
     .main = occupancy_main},
    {"disasm", "[OPTIONS] FILE", "list the kernels of a program or a code object", .main = disasm_main},
    {"sweep", "[OPTIONS] FILE", "run programs against a grid of settings", .main = sweep_main},
    {"inject", "[OPTIONS] [--] PROGRAM", "run a campaign of random faults", .main = inject_main},
    {"calibrate", "--measure [OPTIONS] [FILE]", "measure a GPU with the microbenchmarks",
     .perform = command_calibrate, OPTIONS_OF_CALIBRATE, 1},
    {"calibrate", "--fit FILE --base NAME|FILE", .summary = "write a preset that models a measured GPU"},
    {"--version", "", "print the version, and what this build left out", .perform = command_version,
     NO_OPTIONS},
};

enum { USAGE_COLUMNS = 38 };

static void print_usage(const Command *command, bool is_first, FILE *out)
{
    fprintf(out, "%s heddle %s %-*s  %s\n", is_first ? "usage:" : "      ", command->name,
            USAGE_COLUMNS - 1 - (int)strlen(command->name), command->usage, command->summary);
}

static void print_options(OptionSet set, FILE *out)
{
    options_print_help(set, out);
    if (set == OPTIONS_OF_RUN)
        fputs("\nThe exit status is the program's own, except: 123 deadlock, or a checker's finding;\n"
              "124 a limit was reached; 125 a bad option or configuration, or something unsupported;\n"
              "126 and 127 the program could not be started or found; 128+n signal n.\n",
              out);
}

static void print_help(FILE *out)
{
    fputs("Heddle runs a GPU program on a simulated GPU, and reports each kernel's cycles.\n\n", out);
    for (const Command *command = commands; command < commands + COUNT_OF(commands); command++)
        print_usage(command, command == commands, out);
    fputs("\nEach takes --help. The options of run:\n", out);
    print_options(OPTIONS_OF_RUN, out);
}

static int print_command_help(const Command *command)
{
    for (const Command *row = command; row < commands + COUNT_OF(commands); row++)
        if (strcmp(row->name, command->name) == 0)
            print_usage(row, row == command, stdout);
    putchar('\n');
    print_options(command->options, stdout);
    return 0;
}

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
        status = print_command_help(command);
    else if ((size_t)(argv + argc - options.operands) > command->max_operands)
        say("%s does not expect '%s'", command->name, options.operands[command->max_operands]);
    else
        status = command->perform(&options, &error);
    options_free(&options);
    return status;
}

static void do_nothing(int signal_number) {}

int main(int argc, char **argv)
{
    /* Text is UTF-8, whatever the user's locale, so that statistics are the same on any host. */
    setlocale(LC_CTYPE, "C.UTF-8");
    /* A write beyond `ulimit -f` then fails as on a full disk. Programs would inherit SIG_IGN, but not this.
     */
    if (signal(SIGXFSZ, do_nothing) == SIG_IGN)
        signal(SIGXFSZ, SIG_IGN);
    if (argc < 2) {
        print_help(stderr);
        return EXIT_REFUSED;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 || strcmp(argv[1], "help") == 0) {
        print_help(stdout);
        return flush_output(0);
    }
    Nearest nearest = {.typed = argv[1]};
    nearest_offer(&nearest, "--help");
    for (const Command *command = commands; command < commands + COUNT_OF(commands); command++) {
        if (strcmp(command->name, argv[1]) == 0)
            return flush_output(command->main ? command->main(argc - 1, argv + 1)
                                              : perform(command, argc - 1, argv + 1));
        nearest_offer(&nearest, command->name);
    }
    if (nearest_is_close(&nearest))
        say("unknown command '%s'%s", argv[1], nearest_hint(&nearest));
    else
        say("unknown command '%s'; to simulate a program: heddle run [OPTIONS] PROGRAM", argv[1]);
    return EXIT_REFUSED;
}
