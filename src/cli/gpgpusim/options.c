/* Splits a file into options and their values. As on a command line, line ends are only white space. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "cli/gpgpusim/syntax.h"
#include "cli/text_file.h"
#include "report/text.h"

typedef struct {
    const char *name, *next;
    int line;
    Arena *arena;
    LIST(char) value;
} Scanner;

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Byte-order marks are blank anywhere, since Accel-Sim joins several files into one. */
static size_t blank_length(const char *text)
{
    if (*text == '#')
        return strcspn(text, "\r\n");
    if (starts_with(text, "\ufeff"))
        return strlen("\ufeff");
    return isspace((uint8_t)*text) != 0;
}

static bool skip_blanks(Scanner *scanner)
{
    const char *start = scanner->next;
    for (size_t length; (length = blank_length(scanner->next)); scanner->next += length)
        scanner->line += *scanner->next == '\n' || (*scanner->next == '\r' && scanner->next[1] != '\n');
    return scanner->next != start;
}

static bool starts_option(const char *text) { return text[0] == '-' && isalpha((uint8_t)text[1]); }
static bool is_separator(char letter) { return letter && strchr(",:;=@", letter); }

/* Drops quotes, and blanks beside a separator. Returns false if a quote is still open at the next option. */
static bool scan_value(Scanner *scanner)
{
    scanner->value.count = 0;
    bool is_quoted = false;
    for (char last = '\0';;) {
        bool is_spaced = skip_blanks(scanner);
        char letter = *scanner->next;
        if (!letter || (is_spaced && starts_option(scanner->next)))
            return !is_quoted;
        bool is_gap = is_spaced && last && !is_separator(last) && !is_separator(letter);
        if (is_gap && !is_quoted)
            return true;
        scanner->next++;
        if (letter == '"') {
            is_quoted = !is_quoted;
            continue;
        }
        if (is_gap)
            LIST_PUSH(scanner->value, ' ');
        LIST_PUSH(scanner->value, last = letter);
    }
}

static bool scan_option(Scanner *scanner, Assignments *options, Error *error)
{
    const char *start = scanner->next, *end = start + 1;
    int line = scanner->line;
    while (isalnum((uint8_t)*end) || *end == '_' || *end == ':')
        end++;
    if (!starts_option(start) || (*end && !blank_length(end)))
        return fail(error, ERROR_INVALID,
                    "%s:%d: expected '-option value' or a comment after '#', not '%.*s'", scanner->name, line,
                    (int)min_u64(strcspn(start, "\r\n"), 60), start);
    const char *key = arena_string(scanner->arena, start + 1, end - start - 1);
    scanner->next = end;
    if (!scan_value(scanner))
        return fail(error, ERROR_INVALID, "%s:%d: the value of -%.200s lacks its closing quote",
                    scanner->name, line, key);
    LIST_PUSH(scanner->value, '\0');
    char *origin = text_format("%s:%d", scanner->name, line);
    LIST_PUSH(*options, assignment_make(scanner->arena, key, scanner->value.items, origin));
    free(origin);
    return true;
}

bool gpgpusim_options_read(FILE *file, const char *name, Arena *arena, Assignments *options, Error *error)
{
    const char *text = text_file_read(file, name, arena, error);
    if (!text)
        return false;

    Scanner scanner = {.name = name, .next = text, .line = 1, .arena = arena};
    bool is_good = true;
    for (skip_blanks(&scanner); is_good && *scanner.next;)
        is_good = scan_option(&scanner, options, error);
    free(scanner.value.items);
    return is_good;
}
