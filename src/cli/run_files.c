#include "cli/run_files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/console.h"
#include "cli/output.h"

static bool has_suffix(const char *path, const char *suffix)
{
    return strrchr(path, '.') && strcasecmp(strrchr(path, '.'), suffix) == 0;
}

static ReportWriter writer_for(const char *path)
{
    return has_suffix(path, ".json") ? report_write_json : has_suffix(path, ".csv") ? report_write_csv : NULL;
}

static bool cannot_write(const char *path, int cause, Error *error)
{
    return fail(error, ERROR_INVALID, "cannot write %s: %s", path, strerror(cause));
}

static bool is_same_file(const struct stat *file, const char *path)
{
    struct stat other;
    return stat(path, &other) == 0 && other.st_dev == file->st_dev && other.st_ino == file->st_ino;
}

static bool check_existing(const Options *options, const char *option, const char *path,
                           const struct stat *file, Error *error)
{
    if (S_ISDIR(file->st_mode))
        return cannot_write(path, EISDIR, error);
    if (is_same_file(file, options->gpu.gpu))
        return fail(error, ERROR_INVALID, "%s %s would overwrite the configuration file", option, path);
    if (options->faults_path && is_same_file(file, options->faults_path))
        return fail(error, ERROR_INVALID, "%s %s would overwrite the list of faults", option, path);
    for (char **operand = options->operands; *operand; operand++)
        if (is_same_file(file, *operand))
            return fail(error, ERROR_INVALID, "%s %s would overwrite %s", option, path,
                        operand == options->operands ? "the program" : "a file that is given to the program");
    LIST_EACH(plugin, options->plugins)
        if (is_same_file(file, *plugin))
            return fail(error, ERROR_INVALID, "%s %s would overwrite a plug-in", option, path);
    const char *outputs[] = {options->stats_path, options->report_path, options->trace.path};
    for (size_t i = 0; i < COUNT_OF(outputs); i++)
        if (outputs[i] && outputs[i] != path && is_same_file(file, outputs[i]))
            return fail(error, ERROR_INVALID, "%s %s is named for another of the run's files too", option,
                        path);
    if (S_ISREG(file->st_mode))
        return output_check(path, error);
    return access(path, W_OK) == 0 || cannot_write(path, errno, error);
}

bool run_file_check(const Options *options, const char *option, const char *path, Error *error)
{
    struct stat file;
    if (stat(path, &file) == 0)
        return check_existing(options, option, path, &file, error);

    /* Only creating a file shows for sure that it can be created. */
    int probe = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (probe < 0)
        return cannot_write(path, errno == EEXIST ? ENOENT : errno, error); /* a link to nowhere */
    bool is_free = fstat(probe, &file) == 0 && check_existing(options, option, path, &file, error);
    close(probe);
    unlink(path);
    return is_free;
}

bool run_files_check(const Options *options, Error *error)
{
    const char *stats = options->stats_path, *page = options->report_path;
    if (stats && !writer_for(stats))
        return fail(error, ERROR_INVALID, "--stats %s: the name must end in .json or .csv", stats);
    if (page && !has_suffix(page, ".html") && !has_suffix(page, ".htm"))
        return fail(error, ERROR_INVALID, "--report %s: the name must end in .html", page);
    if (options->saves_profile && !(stats && has_suffix(stats, ".json")))
        return fail(error, ERROR_INVALID, "--profile needs --stats FILE.json");
    return (!stats || run_file_check(options, "--stats", stats, error)) &&
           (!page || run_file_check(options, "--report", page, error));
}

static bool write_file(const char *path, ReportWriter writer, const Report *report)
{
    Output output;
    Error error;
    if (output_open_any(&output, path, &error)) {
        writer(output.file, report);
        if (output_commit(&output, &error))
            return true;
    }
    say("%s", error.message);
    return false;
}

bool run_files_write(const Options *options, Report report)
{
    const char *stats = options->stats_path, *page = options->report_path;
    report.has_profile = options->saves_profile;
    bool written = !stats || write_file(stats, writer_for(stats), &report);
    report.has_profile = true;
    return (!page || write_file(page, report_write_page, &report)) && written;
}
