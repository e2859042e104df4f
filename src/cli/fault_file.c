#include "cli/fault_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/input_limits.h"
#include "tools/faults/line.h"
#include "tools/faults/structures.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define FORMAT_WORD "format"

static bool check_format(char *text, Error *error)
{
    char *rest;
    const char *number = strtok_r(text, FAULT_SEPARATORS "=:", &rest);
    return (number && strcmp(number, "1") == 0 && !strtok_r(NULL, FAULT_SEPARATORS, &rest)) ||
           fail(error, ERROR_UNSUPPORTED, "this Heddle reads only `" FORMAT_WORD " = 1`");
}

static bool take_line(char *line, const Config *config, InjectedFaults *faults, Error *error)
{
    if (strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        line += strlen(BYTE_ORDER_MARK);
    line[strcspn(line, "#;")] = '\0';
    line += strspn(line, FAULT_SEPARATORS);
    if (!*line)
        return true;
    if (strncasecmp(line, FORMAT_WORD, strlen(FORMAT_WORD)) == 0)
        return check_format(line + strlen(FORMAT_WORD), error);
    InjectedFault fault;
    if (!fault_parse(line, &fault, error) || !fault_check(config, &fault, error))
        return false;
    if (faults->count == MAX_FAULTS)
        return fail(error, ERROR_INVALID, "a run takes at most %d faults", MAX_FAULTS);
    LIST_PUSH(*faults, fault);
    return true;
}

/* A line ends with LF, CRLF or CR. */
static bool read_line(FILE *file, char *line, size_t *file_bytes, Error *error)
{
    size_t length = 0;
    int next;
    while ((next = getc(file)) != EOF && next != '\n' && next != '\r') {
        if (!next)
            return fail(error, ERROR_INVALID, "this is not plain text; save it as ASCII or UTF-8");
        if (length == MAX_FAULT_LINE_BYTES)
            return fail(error, ERROR_INVALID, "the line is too long: it has more than %d bytes",
                        MAX_FAULT_LINE_BYTES);
        line[length++] = (char)next;
    }
    if (next == '\r' && (next = getc(file)) != '\n')
        ungetc(next, file);
    line[length] = '\0';
    *file_bytes += length + (next != EOF);
    return *file_bytes <= MAX_FAULT_FILE_BYTES ||
           fail(error, ERROR_INVALID, "the file is too large: it has more than %d MiB",
                MAX_FAULT_FILE_BYTES >> 20);
}

bool fault_file_read(const char *path, const Config *config, InjectedFaults *faults, Error *error)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return fail(error, ERROR_NOT_FOUND, "cannot read %s: %s", path, strerror(errno));
    char *line = allocate(1, MAX_FAULT_LINE_BYTES + 1);
    bool is_good = true;
    for (size_t number = 1, bytes = 0; is_good && !feof(file); number++) {
        if (!read_line(file, line, &bytes, error) ||
            (!ferror(file) && !take_line(line, config, faults, error)))
            is_good = fail(error, error->kind, "%s:%zu: %s", path, number, error->message);
        else if (ferror(file))
            is_good = fail(error, ERROR_INVALID, "cannot read %s: %s", path, strerror(errno));
    }
    free(line);
    fclose(file);
    return is_good;
}
