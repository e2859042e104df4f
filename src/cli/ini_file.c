#include "cli/ini_file.h"

#include <ctype.h>
#include <ini.h>
#include <stdlib.h>
#include <string.h>

#include "cli/text_file.h"
#include "report/text.h"

typedef struct {
    const char *name;
    const char *next; /* the text that inih has yet to see */
    int line;
    Arena *arena;
    Assignments *assignments;
} Reader;

static char *trimmed(Arena *arena, const char *text)
{
    while (isspace((uint8_t)*text))
        text++;
    size_t length = strlen(text);
    while (length && isspace((uint8_t)text[length - 1]))
        length--;
    return arena_string(arena, text, length);
}

Assignment assignment_make(Arena *arena, const char *key, const char *value, const char *origin)
{
    char *bare = trimmed(arena, value);
    size_t length = strlen(bare);
    if (length >= 2 && strchr("\"'", *bare) && bare[length - 1] == *bare) {
        bare[length - 1] = '\0';
        bare++;
    }
    return (Assignment){trimmed(arena, key), trimmed(arena, bare), trimmed(arena, origin),
                        trimmed(arena, value)};
}

/* inih tells its handler no line numbers, so they are counted as it is fed. */
static char *next_line(char *line, int size, void *stream)
{
    Reader *reader = stream;
    if (!*reader->next)
        return NULL;
    size_t length = strcspn(reader->next, "\r\n");
    snprintf(line, size, "%.*s", (int)length, reader->next);
    reader->next += length;
    reader->next += *reader->next == '\r';
    reader->next += *reader->next == '\n';
    reader->line++;
    return line;
}

static int add_assignment(void *user, const char *section, const char *name, const char *value)
{
    Reader *reader = user;
    char *key = text_format("%s%s%s", trimmed(reader->arena, section), *section ? "." : "", name);
    char *origin = text_format("%s:%d", reader->name, reader->line);
    LIST_PUSH(*reader->assignments, assignment_make(reader->arena, key, value, origin));
    free(key);
    free(origin);
    return true;
}

bool ini_file_parse(FILE *file, const char *name, Arena *arena, Assignments *assignments, Error *error)
{
    const char *text = text_file_read(file, name, arena, error);
    if (!text)
        return false;

    ini_allow_multiline = false; /* an indented line is a line of its own */
    ini_inline_comment_prefixes = ";#";
    ini_use_stack = false;
    ini_initial_alloc = ini_max_line = (int)strlen(text) + 3;
    Reader reader = {.name = name, .next = text, .arena = arena, .assignments = assignments};
    int bad_line = ini_parse_stream(next_line, &reader, add_assignment, &reader);
    if (bad_line)
        return fail(error, ERROR_INVALID, "%s:%d: expected '[section]', 'key = value' or a comment after '#'",
                    name, bad_line);
    return true;
}

bool ini_file_read(FILE *file, const char *name, Arena *arena, Assignments *assignments, Error *error)
{
    if (!ini_file_parse(file, name, arena, assignments, error))
        return false;
    if (!assignments->count)
        return fail(error, ERROR_INVALID,
                    "%s holds no settings; to change a preset, start it with 'base = NAME'", name);
    return true;
}
