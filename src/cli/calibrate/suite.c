#include "cli/calibrate/suite.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/console.h"
#include "cli/installation.h"
#include "cli/values.h"
#include "micro/device.h"
#include "report/text.h"

/* The dynamic linker's, when the vendor's library is not installed. */
enum { STATUS_CANNOT_START = 127 };

const char *const api_names[API_COUNT] = {"cuda", "hip", "opencl"};

typedef LIST(char *) Arguments;

Api api_named(const char *name)
{
    Api api = 0;
    while (api < API_COUNT && strcasecmp(name, api_names[api]) != 0)
        api++;
    return api;
}

bool api_runs_on(Api api, const Config *config)
{
    return api == API_OPENCL || config_isa(config) == (api == API_CUDA ? ISA_PTX : ISA_GCN);
}

static void add_simulator(Arguments *arguments, const Suite *suite, const char *folder)
{
    LIST_PUSH(*arguments, text_format("%sbin/heddle", folder));
    LIST_PUSH(*arguments, strdup("run"));
    LIST_PUSH(*arguments, text_format("--threads=%u", suite->threads));
    LIST_PUSH(*arguments, text_format("--gpu=%s", suite->gpu));
    for (const Setting *setting = settings; setting < settings + setting_count; setting++) {
        SettingText value = setting_format(suite->config, setting);
        if (strcmp(value.text, setting_format(suite->preset, setting).text) != 0)
            LIST_PUSH(*arguments, text_format("--set=%s=\"%s\"", setting->name, value.text));
    }
}

static bool make_arguments(Arguments *arguments, const Suite *suite, const char *request, Error *error)
{
    char *folder = installation_path("", error);
    if (!folder)
        return false;
    if (suite->gpu)
        add_simulator(arguments, suite, folder);
    char *program = text_format("%slibexec/micro-%s", folder, api_names[suite->api]);
    free(folder);
    LIST_PUSH(*arguments, program);
    if (access(program, X_OK) != 0)
        return fail(error, ERROR_NOT_FOUND, "%s was not built; install its toolkit and build Heddle again",
                    program);
    uint64_t l2_size = suite->config ? suite->config->l2_size : suite->l2_size;
    if (l2_size)
        LIST_PUSH(*arguments, text_format("--l2=%" PRIu64, l2_size / KIB));
    if (suite->config)
        LIST_PUSH(*arguments, strdup("--effort=1"));
    if (request)
        LIST_PUSH(*arguments, strdup(request));
    LIST_PUSH(*arguments, NULL);
    return true;
}

static pid_t start(char **arguments, int output, int messages)
{
    signal(SIGCHLD, SIG_DFL);
    pid_t child = fork();
    if (child != 0)
        return child;
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    dup2(output, STDOUT_FILENO);
    dup2(messages, STDERR_FILENO);
    execv(arguments[0], arguments);
    perror(arguments[0]);
    _exit(STATUS_CANNOT_START);
}

static void read_rows(FILE *rows, const Suite *suite, Measurements *figures)
{
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, rows) > 0;) {
        Error error;
        if (!measurements_add_line(figures, line, &error)) {
            say("left out: %s", error.message);
        } else if (figures->all.count && progress_is_visible()) {
            const Measurement *last = &figures->all.items[figures->all.count - 1];
            char *progress = text_format("%s %s:%" PRIu64 ": %g %s", suite->config ? "simulated" : "measured",
                                         last->series, last->x, last->value, last->unit);
            progress_show(progress);
            free(progress);
        }
    }
    free(line);
}

static bool judge(int status, int messages, const Suite *suite, const char *request, Error *error)
{
    if (status == 0)
        return true;
    char said[600] = "";
    ssize_t length = pread(messages, said, sizeof said - 1, 0);
    if (length > 0 && said[length - 1] == '\n')
        said[length - 1] = '\0';
    int code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    if (code == STATUS_NO_GPU || code == STATUS_CANNOT_START)
        return fail(error, ERROR_NOT_FOUND, "%.200s", said);
    return fail(error, ERROR_INVALID, "`micro-%s%s%s` failed with status %d: %s", api_names[suite->api],
                request ? " " : "", request ? request : "", code, said);
}

static bool run_program(char **arguments, const Suite *suite, const char *request, Measurements *figures,
                        Error *error)
{
    int ends[2], messages = memfd_create("messages", MFD_CLOEXEC);
    if (messages < 0 || pipe2(ends, O_CLOEXEC) != 0)
        return fail(error, ERROR_INVALID, "cannot start the suite: %s", strerror(errno));
    pid_t child = start(arguments, ends[1], messages);
    bool ran = child > 0 || fail(error, ERROR_INVALID, "cannot start the suite: %s", strerror(errno));
    close(ends[1]);
    FILE *rows = fdopen(ends[0], "r");
    read_rows(rows, suite, figures);
    fclose(rows);
    int status = 0;
    ran = ran && waitpid(child, &status, 0) == child && judge(status, messages, suite, request, error);
    close(messages);
    return ran;
}

bool suite_run(const Suite *suite, const char *request, Measurements *figures, Error *error)
{
    Arguments arguments = {0};
    bool ran = make_arguments(&arguments, suite, request, error) &&
               run_program(arguments.items, suite, request, figures, error);
    LIST_EACH(argument, arguments)
        free(*argument);
    free(arguments.items);
    return ran;
}
