/* An entry is the digest of the result, the messages, a NUL and the output. */
#include "api/opencl/compiler/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/cache_folder.h"

#define TRIM_STAMP "trimmed"
enum { DAY = 24 * 60 * 60, KEPT_SECONDS = 30 * DAY };

/* Reading the compiler and its libraries to the end would take longer than many builds do. */
static Bytes identify(Arena *arena, const char *path)
{
    struct stat file = {0};
    stat(path, &file);
    return bytes_of(arena_format(arena, "%s %jd %jd.%ld", path, (intmax_t)file.st_size,
                                 (intmax_t)file.st_mtim.tv_sec, file.st_mtim.tv_nsec));
}

const char *cache_entry(const ToolCall *call, const char *program)
{
    char *folder = cache_folder();
    if (!folder)
        return NULL;
    LIST(Bytes) key = {0};
    LIST_PUSH(key, identify(call->arena, program));
    LIST_EACH(file, call->files)
        LIST_PUSH(key, identify(call->arena, *file));
    LIST_EACH(argument, call->arguments)
        LIST_PUSH(key, bytes_of(*argument));
    LIST_EACH(input, call->inputs)
        LIST_PUSH(key, *input);
    const char *name = bytes_digest(call->arena, key.items, key.count);
    free(key.items);
    const char *entry = arena_format(call->arena, "%s/opencl/%s", folder, name);
    free(folder);
    return entry;
}

static const char *digest_of(Arena *arena, const char *entry, const ToolResult *result)
{
    return bytes_digest(arena, (Bytes[]){bytes_of(basename(entry)), result->messages, result->output}, 3);
}

bool cache_read(Arena *arena, const char *entry, ToolResult *result)
{
    int file = open(entry, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    Bytes stored = bytes_read(arena, file);
    futimens(file, NULL); /* its date is that of its last use */
    close(file);
    if (stored.size <= DIGEST_LENGTH)
        return false;
    result->messages = bytes_of(stored.data + DIGEST_LENGTH);
    size_t start = DIGEST_LENGTH + result->messages.size + 1;
    if (start > stored.size)
        return false;
    result->output = (Bytes){stored.data + start, stored.size - start};
    return starts_with(stored.data, digest_of(arena, entry, result));
}

static void make_folders_above(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
}

static bool is_newer(int folder, const char *name, time_t seconds)
{
    struct stat file;
    return fstatat(folder, name, &file, 0) == 0 && time(NULL) - file.st_mtime < seconds;
}

/* At most once a day, removes the entries, and drafts of them, that have long been unused. */
static void trim(const char *path)
{
    DIR *listing = opendir(path);
    if (!listing)
        return;
    int folder = dirfd(listing);
    if (!is_newer(folder, TRIM_STAMP, DAY)) {
        close(openat(folder, TRIM_STAMP, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR));
        for (const struct dirent *file; (file = readdir(listing));)
            if (strspn(file->d_name, "0123456789abcdef") == DIGEST_LENGTH &&
                !is_newer(folder, file->d_name, KEPT_SECONDS))
                unlinkat(folder, file->d_name, 0);
    }
    closedir(listing);
}

void cache_write(Arena *arena, const char *entry, const ToolResult *result)
{
    char *draft = (char *)arena_format(arena, "%s.XXXXXX", entry);
    make_folders_above(draft);
    int file = mkostemp(draft, O_CLOEXEC);
    if (file < 0)
        return;
    Bytes parts[] = {bytes_of(digest_of(arena, entry, result)), result->messages, {"", 1}, result->output};
    bool written = bytes_write(file, bytes_join(arena, parts, COUNT_OF(parts)));
    if (close(file) != 0 || !written || rename(draft, entry) != 0)
        unlink(draft);
    trim(arena_string(arena, entry, basename(entry) - entry));
}
