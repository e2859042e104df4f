#include "isa/line_table.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEEPEST = 256 }; /* of scopes and inlined calls */

typedef LIST(LineRow) Rows;

/* A relative name starts from the folder that the compiler ran in, which is the first of the unit's. */
static const char *path_of(Arena *arena, Dwarf_Files *files, size_t index)
{
    const char *name = dwarf_filesrc(files, index, NULL, NULL), *const * folders;
    size_t count;
    if (!name)
        return NULL;
    bool has_start = *name != '/' && dwarf_getsrcdirs(files, &folders, &count) == 0 && count && folders[0] &&
                     *folders[0] == '/';
    const char *start = has_start ? folders[0] : "";
    while (strncmp(name, "./", 2) == 0)
        name += 2;
    char *path = arena_allocate(arena, strlen(start) + strlen(name) + sizeof "/", 1);
    sprintf(path, "%s%s%s", start, has_start ? "/" : "", name);
    return path;
}

static void add_unit(Rows *rows, Arena *arena, Dwarf_Lines *lines, size_t line_count, size_t file_count)
{
    const char **paths = allocate(file_count + 1, sizeof *paths);
    for (size_t index = 0; index < line_count; index++) {
        Dwarf_Line *line = dwarf_onesrcline(lines, index);
        Dwarf_Addr address;
        Dwarf_Files *files;
        size_t file;
        int number;
        bool ends;
        if (dwarf_lineaddr(line, &address) || dwarf_lineno(line, &number) ||
            dwarf_lineendsequence(line, &ends))
            continue;
        /* One sequence may start where another ends, so an end comes before the other rows of its address. */
        LineRow row = {.address = address, .order = ends ? 0 : (uint32_t)rows->count + 1};
        if (!ends && number > 0 && dwarf_line_file(line, &files, &file) == 0 && file < file_count) {
            row.file = paths[file] = paths[file] ?: path_of(arena, files, file);
            row.line = (uint32_t)number;
        }
        LIST_PUSH(*rows, row);
    }
    free(paths);
}

static int compare_rows(const void *left, const void *right)
{
    const LineRow *a = left, *b = right;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

/* The number of rows up to and at an address. */
static size_t rows_up_to(const LineRow *rows, size_t count, uint64_t address)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (rows[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

typedef struct {
    Rows *rows;
    Arena *arena;
    Dwarf_Files *files;
    size_t file_count;
    const char **paths;
    int64_t *visits_left; /* of rows; in sound data, one for each call that a row is inlined in */
} CallFinder;

static void note_call(CallFinder *finder, Dwarf_Die *call)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file, line;
    if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &file) ||
        dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line) || !line ||
        file >= finder->file_count)
        return;
    const char *path = finder->paths[file] =
        finder->paths[file] ?: path_of(finder->arena, finder->files, file);
    if (!path || is_library_header(path))
        return;
    LineRow *rows = finder->rows->items;
    size_t count = finder->rows->count;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(call, at, &base, &start, &end)) > 0;) {
        for (LineRow *row = rows + max_u64(rows_up_to(rows, count, start), 1) - 1;
             row < rows + count && row->address < end && --*finder->visits_left > 0; row++) {
            if (row->file && is_library_header(row->file)) {
                row->caller_file = path;
                row->caller_line = (uint32_t)line;
            }
        }
    }
}

/* Inner calls come later, so the innermost one from the program's own files stays. */
static void find_calls(CallFinder *finder, Dwarf_Die *parent, unsigned depth)
{
    Dwarf_Die die;
    for (bool exists = depth < DEEPEST && dwarf_child(parent, &die) == 0; exists;
         exists = dwarf_siblingof(&die, &die) == 0) {
        if (dwarf_tag(&die) == DW_TAG_inlined_subroutine)
            note_call(finder, &die);
        find_calls(finder, &die, depth + 1);
    }
}

static void add_callers(Rows *rows, Arena *arena, Dwarf *dwarf)
{
    Dwarf_Die die;
    int64_t visits_left = (int64_t)rows->count * DEEPEST;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;) {
        CallFinder finder = {.rows = rows, .arena = arena, .visits_left = &visits_left};
        if (dwarf_getsrcfiles(&die, &finder.files, &finder.file_count))
            continue;
        finder.paths = allocate(finder.file_count + 1, sizeof *finder.paths);
        find_calls(&finder, &die, 0);
        free(finder.paths);
    }
}

LineTable line_table_read(Elf *elf, Arena *arena)
{
    Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    Rows rows = {0};
    Dwarf_CU *unit = NULL;
    Dwarf_Files *files;
    Dwarf_Lines *lines;
    size_t file_count, line_count;
    for (Dwarf_Off at = 0;
         dwarf && dwarf_next_lines(dwarf, at, &at, &unit, &files, &file_count, &lines, &line_count) == 0;)
        add_unit(&rows, arena, lines, line_count, file_count);
    if (rows.count) {
        qsort(rows.items, rows.count, sizeof(LineRow), compare_rows);
        add_callers(&rows, arena, dwarf);
    }
    dwarf_end(dwarf);
    LineTable table = {arena_copy(arena, rows.items, rows.count, sizeof(LineRow)), rows.count};
    free(rows.items);
    return table;
}

void line_table_locate(const LineTable *table, uint64_t address, InsnOrigin *origin)
{
    size_t count = rows_up_to(table->rows, table->count, address);
    if (!count || !table->rows[count - 1].file)
        return;
    const LineRow *row = &table->rows[count - 1];
    origin->source_file = row->file;
    origin->source_line = row->line;
    origin->caller_file = row->caller_file;
    origin->caller_line = row->caller_line;
}
