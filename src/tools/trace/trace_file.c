/* The file is opened for each write, since the program may close descriptors that are not its own. */
#include "tools/trace/trace_file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/util.h"

/* Its one event lets all the others start with a comma. */
static const char OPENING[] =
    "{\"displayTimeUnit\":\"ns\",\"otherData\":{\"format\":1},\"traceEvents\":[\n"
    "{\"ph\":\"M\",\"pid\":1,\"tid\":0,\"name\":\"process_sort_index\",\"args\":{\"sort_index\":0}}\n";
static const char CLOSING[] = "\t]}"; /* no event holds a tab */

/* Beyond `ulimit -f` it fails, without the signal that would end the program. */
static bool write_all(int file, const char *bytes, size_t size)
{
    sigset_t too_large, before;
    sigemptyset(&too_large);
    sigaddset(&too_large, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &too_large, &before);
    for (ssize_t written; size && (written = TEMP_FAILURE_RETRY(write(file, bytes, size))) >= 0;
         size -= written)
        bytes += written;
    int cause = errno;
    if (size && cause == EFBIG)
        sigtimedwait(&too_large, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = cause;
    return !size;
}

static bool write_and_close_brackets(int file, const char *text, size_t size)
{
    return write_all(file, text, size) && write_all(file, CLOSING, strlen(CLOSING));
}

static bool drop_last_line(int file)
{
    char block[16 * 1024];
    for (off_t end = lseek(file, 0, SEEK_END), start; end > 0; end = start) {
        start = end - (off_t)min_u64(end, sizeof block);
        if (pread(file, block, end - start, start) != end - start)
            return false;
        const char *newline = memrchr(block, '\n', end - start);
        if (newline)
            return ftruncate(file, start + (newline - block) + 1) == 0;
    }
    errno = ENODATA;
    return false;
}

static bool is_closed(int file)
{
    char last[sizeof CLOSING] = "";
    off_t start = lseek(file, 0, SEEK_END) - (off_t)strlen(CLOSING);
    return pread(file, last, strlen(CLOSING), start) > 0 && strcmp(last, CLOSING) == 0;
}

static int open_file(const char *path, int flags)
{
    return open(path, O_RDWR | O_APPEND | O_CLOEXEC | flags, 0666);
}

static int finish(int file, bool succeeded)
{
    int cause = succeeded ? 0 : errno;
    return file >= 0 && close(file) != 0 && !cause ? errno : cause;
}

int trace_file_create(const char *path)
{
    int file = open_file(path, O_CREAT | O_TRUNC);
    return finish(file, file >= 0 && write_and_close_brackets(file, OPENING, strlen(OPENING)));
}

int trace_file_append(const char *path, const char *events, size_t size)
{
    int file = open_file(path, 0);
    return finish(file, file >= 0 && TEMP_FAILURE_RETRY(flock(file, LOCK_EX)) == 0 && drop_last_line(file) &&
                            write_and_close_brackets(file, events, size));
}

int trace_file_mend(const char *path)
{
    int file = open_file(path, 0);
    return finish(file, file >= 0 && (is_closed(file) ||
                                      (drop_last_line(file) && write_and_close_brackets(file, "", 0))));
}
