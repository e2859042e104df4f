#include "cli/text_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/input_limits.h"

#define BYTE_ORDER_MARK "\ufeff"
#define NO_BREAK_SPACE "\u00a0"

static size_t count_lines(const char *text)
{
    size_t lines = 0;
    for (; *text; text++)
        lines += *text == '\n' || (*text == '\r' && text[1] != '\n') || !text[1];
    return lines;
}

static bool read_all(FILE *file, const char *name, char *text, Error *error)
{
    size_t size = fread(text, 1, MAX_TEXT_BYTES + 1, file);
    text[size] = '\0';
    if (ferror(file))
        return fail(error, ERROR_INVALID, "cannot read %s: %s", name, strerror(errno));
    if (strlen(text) != size)
        return fail(error, ERROR_INVALID, "%s is binary or UTF-16; save it as UTF-8 text", name);
    if (size > MAX_TEXT_BYTES)
        return fail(error, ERROR_INVALID, "%s is too large: it has more than %d MiB", name,
                    MAX_TEXT_BYTES >> 20);
    return count_lines(text) <= MAX_TEXT_LINES ||
           fail(error, ERROR_INVALID, "%s is too large: it has more than %d lines", name, MAX_TEXT_LINES);
}

static size_t length_if_next(const char *text, const char *mark)
{
    return *text == *mark && strncmp(text, mark, strlen(mark)) == 0 ? strlen(mark) : 0;
}

static const char *cleaned(const char *text, Arena *arena)
{
    char *clean = arena_allocate(arena, strlen(text) + 1, 1), *end = clean;
    for (text += length_if_next(text, BYTE_ORDER_MARK); *text;) {
        size_t space = length_if_next(text, NO_BREAK_SPACE);
        *end++ = space ? ' ' : *text;
        text += space ?: 1;
    }
    return clean;
}

const char *text_file_read(FILE *file, const char *name, Arena *arena, Error *error)
{
    char *raw = reallocate(NULL, MAX_TEXT_BYTES + 2, 1);
    const char *text = read_all(file, name, raw, error) ? cleaned(raw, arena) : NULL;
    free(raw);
    return text;
}
