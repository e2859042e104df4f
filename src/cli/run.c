#include "cli/run.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "cli/console.h"
#include "cli/environment.h"
#include "cli/faults.h"
#include "cli/installation.h"
#include "cli/program.h"
#include "cli/run_files.h"
#include "cli/sampling.h"
#include "cli/server.h"
#include "cli/tracing.h"
#include "exec/lanes.h"

enum {
    EXIT_KERNEL_BUG = 123,
    EXIT_LIMIT = 124,
    EXIT_CANNOT_START = 126,
    EXIT_NOT_FOUND = 127,
    EXIT_SIGNAL = 128
};
enum { PROGRAMS_OWN = -1 };

/* Time for a program that is told to stop to tidy up, before it is killed. */
static const double GRACE_SECONDS = 1;

/* When several things went wrong, the first here names the run and sets its exit status. */
static const struct {
    StopReason reason;
    int exit_status;
} verdicts[] = {
    {STOP_DEADLOCK, EXIT_KERNEL_BUG},    {STOP_CHECK_FAILED, EXIT_KERNEL_BUG}, {STOP_MAX_CYCLES, EXIT_LIMIT},
    {STOP_MAX_INSTRUCTIONS, EXIT_LIMIT}, {STOP_MAX_KERNELS, EXIT_LIMIT},       {STOP_MAX_SECONDS, EXIT_LIMIT},
    {STOP_UNSUPPORTED, EXIT_REFUSED},    {STOP_DEVICE_FAULT, PROGRAMS_OWN},
};

typedef struct {
    const Options *options;
    Server server;
    Program program;
    Output trace;
    int signals;      /* a signalfd */
    int interruption; /* the signal that stopped the command, or 0 */
    bool stopping;
    double deadline; /* of --max-seconds; once stopping, of the grace period */
} Run;

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static int watch_signals(sigset_t *old_mask)
{
    sigset_t watched;
    sigemptyset(&watched);
    sigaddset(&watched, SIGCHLD);
    sigaddset(&watched, SIGINT);
    sigaddset(&watched, SIGTERM);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* as under nohup */
        sigaddset(&watched, SIGHUP);
    signal(SIGCHLD, SIG_DFL);

    /* A closed standard error must not cost the statistics. */
    sigset_t blocked = watched;
    sigaddset(&blocked, SIGPIPE);
    sigprocmask(SIG_BLOCK, &blocked, old_mask);
    return signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK);
}

static void begin_stopping(Run *run, int signal_to_send)
{
    if (signal_to_send && !run->program.ended)
        kill(run->program.pid, signal_to_send);
    if (!run->stopping)
        run->deadline = seconds_now() + GRACE_SECONDS;
    run->stopping = true;
}

static void take_signals(Run *run)
{
    struct signalfd_siginfo received;
    while (read(run->signals, &received, sizeof received) == sizeof received) {
        if (received.ssi_signo == SIGCHLD) {
            program_reap(&run->program);
        } else if (!run->interruption) {
            run->interruption = (int)received.ssi_signo;
            /* One from the terminal has reached the program already. */
            begin_stopping(run, received.ssi_code == SI_KERNEL ? 0 : run->interruption);
        }
    }
}

/* A simulation that the program left running in the background is waited for too. */
static bool is_over(const Run *run)
{
    return run->program.ended && (run->stopping || !run->server.clients.count);
}

static void supervise(Run *run)
{
    run->deadline = seconds_now() + run->options->max_seconds;
    while (!is_over(run)) {
        double left = run->deadline - seconds_now();
        if (left > 0) {
            server_wait(&run->server, run->signals, (int)ceil(1000 * fmin(left, 3600)));
            take_signals(run);
            server_serve(&run->server);
        } else if (run->stopping) {
            break;
        } else {
            say("stopped at the limit of %g seconds (--max-seconds)", run->options->max_seconds);
            run->server.reasons |= bit(STOP_MAX_SECONDS);
            begin_stopping(run, SIGTERM);
        }
    }
    if (run->stopping)
        program_kill(&run->program);
    while (server_serve(&run->server))
        continue;
    progress_clear();
}

static StopReason judge(const Run *run, int *exit_status)
{
    if (run->interruption) {
        say("stopped by SIG%s", sigabbrev_np(run->interruption));
        *exit_status = EXIT_SIGNAL + run->interruption;
        return STOP_SIGNAL;
    }
    int status = run->program.wait_status;
    *exit_status = WIFSIGNALED(status) ? EXIT_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status);
    if (WIFSIGNALED(status) && !run->stopping)
        say("the program died of signal %d (%s)", WTERMSIG(status), strsignal(WTERMSIG(status)));
    for (size_t i = 0; i < COUNT_OF(verdicts); i++) {
        if (!(run->server.reasons & bit(verdicts[i].reason)))
            continue;
        if (verdicts[i].exit_status != PROGRAMS_OWN)
            *exit_status = verdicts[i].exit_status;
        return verdicts[i].reason;
    }
    return WIFSIGNALED(status) ? STOP_SIGNAL : STOP_FINISHED;
}

/* The other reasons for a stop say as much already. */
static void tell_of_lost_launches(const Run *run, StopReason reason)
{
    bool are_lost = false;
    LIST_EACH(process, run->server.results.processes)
        are_lost |= process->has_queued_launches;
    if (are_lost && !run->stopping && (reason == STOP_FINISHED || reason == STOP_SIGNAL))
        say("warning: the program ended without waiting for its last launches, so they did not run to their "
            "end");
}

static int conclude(Run *run)
{
    const Options *options = run->options;
    int exit_status;
    Report report = {.gpu = options->gpu.gpu,
                     .config = &options->run.config,
                     .functional = options->run.functional,
                     .is_checked = options->run.checks,
                     .times_only_some = times_only_some(&options->run),
                     .threads = options->run.threads,
                     .stop_reason = judge(run, &exit_status),
                     .results = &run->server.results};
    if (report.results->processes.count) {
        report_write_summary(stderr, &report);
    } else {
        say("%s never reached the simulator; if nvcc built it, link it with `nvcc -cudart shared`",
            *options->operands);
        installation_say_left_out();
    }

    tell_of_lost_launches(run, report.stop_reason);
    sampling_end(options, report.results);

    if (options->prints_gpgpusim)
        report_write_gpgpusim(stdout, &report);
    if (!run_files_write(options, report))
        exit_status = EXIT_REFUSED;
    Error error;
    if (tracing_end(options, &run->trace, &error))
        return exit_status;
    say("%s", error.message);
    return EXIT_REFUSED;
}

static int start_and_supervise(Run *run)
{
    sigset_t old_mask;
    run->signals = watch_signals(&old_mask);
    int cause = run->signals < 0 ? errno : program_start(&run->program, run->options->operands, &old_mask);
    if (cause) {
        Error error;
        program_explain_failure(*run->options->operands, cause, &error);
        say("%s", error.message);
        return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_START;
    }
    supervise(run);
    faults_end(run->options, &run->server.results);
    return conclude(run);
}

int run_program(Options *options)
{
    Run run = {.options = options};
    Error error;
    VectorWidth width;
    int exit_status = EXIT_REFUSED;
    if (server_open(&run.server, &options->run, &error) && vector_width_choose(&width, &error) &&
        sampling_check(options, &error) && run_files_check(options, &error) &&
        environment_prepare(run.server.name, &error) && faults_begin(options, &error) &&
        tracing_begin(options, &run.trace, &error))
        exit_status = start_and_supervise(&run);
    else
        say("%s", error.message);
    output_discard(&run.trace);
    program_free(&run.program);
    server_close(&run.server);
    return exit_status;
}
