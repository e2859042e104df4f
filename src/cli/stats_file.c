#include "cli/stats_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static ReportWriter writer_for(const char *path)
{
    const char *suffix = strrchr(path, '.');
    if (suffix && strcasecmp(suffix, ".json") == 0)
        return report_write_json;
    return suffix && strcasecmp(suffix, ".csv") == 0 ? report_write_csv : NULL;
}

static bool cannot_write(const char *path, int cause, Error *error)
{
    return fail(error, ERROR_INVALID, "cannot write statistics to %s: %s", path, strerror(cause));
}

static bool is_same_file(const struct stat *file, const char *path)
{
    struct stat other;
    return stat(path, &other) == 0 && other.st_dev == file->st_dev && other.st_ino == file->st_ino;
}

static bool check_existing(const Options *options, const struct stat *file, Error *error)
{
    const char *path = options->stats_path;
    if (S_ISDIR(file->st_mode))
        return cannot_write(path, EISDIR, error);
    if (is_same_file(file, options->gpu.gpu))
        return fail(error, ERROR_INVALID, "--stats %s would overwrite the configuration file", path);
    for (char **operand = options->operands; *operand; operand++)
        if (is_same_file(file, *operand))
            return fail(error, ERROR_INVALID, "--stats %s would overwrite %s", path,
                        operand == options->operands ? "the program" : "a file that is given to the program");
    return access(path, W_OK) == 0 || cannot_write(path, errno, error);
}

bool stats_file_check(const Options *options, Error *error)
{
    const char *path = options->stats_path;
    if (!writer_for(path))
        return fail(error, ERROR_INVALID, "--stats %s: the name must end in .json or .csv", path);
    struct stat file;
    if (stat(path, &file) == 0)
        return check_existing(options, &file, error);

    /* Only creating a file shows for sure that it can be created. */
    int probe = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (probe < 0)
        return cannot_write(path, errno == EEXIST ? ENOENT : errno, error); /* a link to nowhere */
    close(probe);
    unlink(path);
    return true;
}

bool stats_file_write(const char *path, const Report *report, Error *error)
{
    FILE *out = fopen(path, "we");
    if (!out)
        return cannot_write(path, errno, error);
    writer_for(path)(out, report);
    bool failed = ferror(out);
    return (fclose(out) == 0 && !failed) || cannot_write(path, errno, error);
}
