#include "api/opencl/compiler/tool.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "api/opencl/compiler/cache.h"

#define SECONDS_VARIABLE "HEDDLE_COMPILE_SECONDS"
enum { DEFAULT_SECONDS = 60, MOST_OUTPUT_BYTES = 1 << 30 };

void tool_add(ToolCall *call, const char *const *arguments)
{
    while (*arguments)
        LIST_PUSH(call->arguments, *arguments++);
}

static int descriptor_of_input(size_t index) { return index ? STDERR_FILENO + (int)index : STDIN_FILENO; }

const char *tool_add_input(ToolCall *call, Bytes input)
{
    LIST_PUSH(call->inputs, input);
    size_t index = call->inputs.count - 1;
    return index ? arena_format(call->arena, "/proc/self/fd/%d", descriptor_of_input(index)) : "-";
}

static const char *find_on_path(Arena *arena, const char *program)
{
    const char *folders = getenv("PATH");
    for (const char *at = folders ? folders : "/usr/bin"; *at; at += *at == ':') {
        int length = (int)strcspn(at, ":");
        const char *path = arena_format(arena, "%.*s/%s", length, at, program);
        if (access(path, X_OK) == 0)
            return path;
        at += length;
    }
    return NULL;
}

/* Without Heddle's preloaded libraries, and without what would change clang's output behind the cache. */
static char **child_environment(Arena *arena)
{
    static const char *const dropped[] = {
        "LD_PRELOAD=", "CPATH=", "C_INCLUDE_PATH=", "CCC_OVERRIDE_OPTIONS="};
    size_t count = 0;
    while (environ && environ[count])
        count++;
    char **kept = arena_allocate(arena, count + 1, sizeof *kept), **next = kept;
    for (size_t i = 0; i < count; i++) {
        bool keep = true;
        for (size_t j = 0; j < COUNT_OF(dropped); j++)
            keep &= !starts_with(environ[i], dropped[j]);
        if (keep)
            *next++ = environ[i];
    }
    return kept;
}

/* Numbered from `least`, so that it is in the way of none of the child's descriptors. */
static int memory_file(int least)
{
    int low = memfd_create("heddle", MFD_CLOEXEC), file = fcntl(low, F_DUPFD_CLOEXEC, least);
    if (low >= 0)
        close(low);
    return file;
}

/* Gives the child `files` as its descriptors, and a process group that can be ended whole. Returns an errno.
 */
static int spawn(ToolCall *call, const char *path, const int *files, int file_count, pid_t *child)
{
    char **arguments = arena_allocate(call->arena, call->arguments.count + 2, sizeof *arguments);
    arguments[0] = (char *)path;
    memcpy(arguments + 1, call->arguments.items, call->arguments.count * sizeof *arguments);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < file_count; i++)
        posix_spawn_file_actions_adddup2(&actions, files[i], i);
    posix_spawn_file_actions_addclosefrom_np(&actions, file_count);

    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    int failure = posix_spawn(child, path, &actions, &attributes, arguments, child_environment(call->arena));
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

static void limit(pid_t child, int resource, rlim_t most)
{
    prlimit(child, resource, &(struct rlimit){most, most}, NULL);
}

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Returns what went wrong, or NULL. A program that reaps its own children may take the status first. */
static const char *await(Arena *arena, pid_t child, bool *status_was_taken)
{
    const char *chosen = getenv(SECONDS_VARIABLE);
    long seconds = chosen ? strtol(chosen, NULL, 10) : 0;
    seconds = seconds > 0 ? seconds : DEFAULT_SECONDS;
    limit(child, RLIMIT_CPU, (rlim_t)seconds + 1); /* should this process end first */
    limit(child, RLIMIT_FSIZE, MOST_OUTPUT_BYTES);
    limit(child, RLIMIT_CORE, 0);

    int status = 0;
    pid_t ended;
    for (double deadline = seconds_now() + (double)seconds;
         (ended = waitpid(child, &status, WNOHANG)) == 0;) {
        if (seconds_now() > deadline) {
            kill(-child, SIGKILL);
            TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
            return arena_format(arena, "was stopped after %ld s, the limit of " SECONDS_VARIABLE, seconds);
        }
        nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
    }
    *status_was_taken = ended < 0;
    if (WIFSIGNALED(status))
        return arena_format(arena, "crashed: %s", strsignal(WTERMSIG(status)));
    return status ? arena_format(arena, "failed with status %d", WEXITSTATUS(status)) : NULL;
}

/* Returns what went wrong, or NULL. */
static const char *execute(ToolCall *call, const char *path, ToolResult *result)
{
    int count = (int)call->inputs.count + STDERR_FILENO, failure = 0;
    int *files = arena_allocate(call->arena, count, sizeof *files);
    for (int i = 0; i < count; i++)
        if ((files[i] = memory_file(count)) < 0)
            failure = EMFILE;
    for (size_t i = 0; i < call->inputs.count && !failure; i++)
        if (!bytes_write(files[descriptor_of_input(i)], call->inputs.items[i]))
            failure = ENOMEM;
    pid_t child = 0;
    bool status_was_taken = false;
    if (!failure)
        failure = spawn(call, path, files, count, &child);
    const char *trouble = failure ? arena_format(call->arena, "could not be started: %s", strerror(failure))
                                  : await(call->arena, child, &status_was_taken);
    result->output = bytes_read(call->arena, files[STDOUT_FILENO]);
    result->messages = bytes_read(call->arena, files[STDERR_FILENO]);
    for (int i = 0; i < count; i++)
        if (files[i] >= 0)
            close(files[i]);
    if (trouble)
        return trouble;
    if (!result->output.size || !result->messages.data)
        return "gave no output";
    return status_was_taken && strstr(result->messages.data, "error:") ? "failed" : NULL;
}

Bytes tool_run(ToolCall *call, FILE *log)
{
    ToolResult result = {0};
    const char *path = find_on_path(call->arena, call->program);
    const char *trouble = path ? NULL : "is not on PATH; Heddle's docs/install.md lists the packages";
    const char *entry = path && !call->varies ? cache_entry(call, path) : NULL;
    if (path && !(entry && cache_read(call->arena, entry, &result))) {
        trouble = execute(call, path, &result);
        if (entry && !trouble)
            cache_write(call->arena, entry, &result);
    }
    if (result.messages.size)
        fputs(result.messages.data, log);
    if (trouble)
        fprintf(log, "error: %s %s\n", call->program, trouble);
    free(call->arguments.items);
    free(call->inputs.items);
    free(call->files.items);
    return trouble ? (Bytes){0} : result.output;
}
