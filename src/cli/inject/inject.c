/* heddle inject: reads the command line, for the user's campaign or for one of its jobs. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "cli/console.h"
#include "cli/inject/campaign.h"
#include "cli/inject/sample.h"
#include "cli/inject/share.h"
#include "cli/output.h"
#include "cli/plugins.h"
#include "cli/run_files.h"
#include "cli/subcommands.h"

#define USAGE "heddle inject [OPTIONS] [--] PROGRAM [ARGUMENTS]"

static void print_help(void)
{
    puts("Runs a program once for each of many random faults, and classes each as masked, sdc, due or hang.\n"
         "The same command resumes a campaign that was stopped. docs/campaigns.md has more.\n\n"
         "usage: " USAGE "\n");
    options_print_help(OPTIONS_OF_INJECT, stdout);
    puts("\nA run hangs past --max-cycles N, or after --max-seconds N with no kernel running; both default\n"
         "to generous limits.\n\n"
         "The exit status is 1 if the campaign is unfinished, and 125 if it was refused.");
}

static bool load(Options *options, Error *error)
{
    JobOptions *jobs = &options->inject.jobs;
    options->run.campaign.is_active = true;
    if (!jobs->at_once && options->names_threads)
        jobs->at_once = options->run.threads;
    if (!*options->operands)
        return fail(error, ERROR_INVALID, "inject needs a program: " USAGE);
    return job_options_check(jobs, error) && plugins_load(options, error) &&
           config_load(&options->gpu, &options->run.config, error) && sample_check(options, error);
}

static int run_campaign(int argc, char **argv, Options *options, Error *error)
{
    if (!options_parse(argc, argv, OPTIONS_OF_INJECT, options, error))
        return EXIT_REFUSED;
    if (options->wants_help) {
        print_help();
        return 0;
    }
    const char *stats = options->stats_path;
    bool is_ready =
        load(options, error) && run_files_check(options, error) && (!stats || output_check(stats, error));
    return is_ready ? campaign_run(options, argv + 1, error) : EXIT_REFUSED;
}

static int run_job(int argc, char **argv, Options *options, Error *error)
{
    /* Once its script is gone, the next attempt takes its folder. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    char *scratch = getcwd(NULL, 0);
    const char *reference_folder = argv[4], *working_folder = argv[5];
    Share share = {strtoul(argv[2], NULL, 10), max_u64(strtoul(argv[3], NULL, 10), 1), scratch};
    Reference reference = {0};
    bool is_refused = false;
    setenv("PWD", working_folder, true);
    bool is_done =
        ((scratch && chdir(working_folder) == 0) || fail_on_file(error, "enter", working_folder)) &&
        options_parse(argc - SHARE_WORDS, argv + SHARE_WORDS, OPTIONS_OF_INJECT, options, error) &&
        load(options, error) && reference_load(&reference, reference_folder, error);
    options->run.threads = 1;
    is_done = is_done && share_run(&share, options, &reference, &is_refused, error);
    reference_free(&reference);
    free(scratch);
    return is_done ? 0 : is_refused ? EXIT_REFUSED : EXIT_UNFINISHED;
}

int inject_main(int argc, char **argv)
{
    Options options = {0};
    Error error;
    bool is_job = argc > SHARE_WORDS && strcmp(argv[1], SHARE_OPTION) == 0;
    int status = (is_job ? run_job : run_campaign)(argc, argv, &options, &error);
    if (status)
        say("%s", error.message);
    options_free(&options);
    return status;
}
