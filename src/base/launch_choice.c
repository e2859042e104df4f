#include "base/launch_choice.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#include <libiberty/hashtab.h>

typedef struct {
    char *symbol;
    bool matches[]; /* by item */
} KnownSymbol;

static char *drop_spaces(char *text)
{
    char *kept = text;
    for (const char *next = text; *next; next++)
        if (!isspace((unsigned char)*next))
            *kept++ = *next;
    *kept = '\0';
    return text;
}

/* Up to the first of `marks` that is outside the brackets of a template, of parameters or of a pattern. */
static size_t length_up_to(const char *text, const char *marks)
{
    size_t length = 0;
    for (int depth = 0; text[length] && (depth > 0 || !strchr(marks, text[length])); length++)
        depth += (strchr("<([", text[length]) != NULL) - (strchr(">)]", text[length]) != NULL);
    return length;
}

static bool take_number(const char **at, uint64_t *number)
{
    if (!isdigit((unsigned char)**at))
        return false;
    char *end;
    errno = 0;
    *number = strtoull(*at, &end, 10);
    *at = end;
    return !errno && *number < NEVER;
}

/* range: NUMBER [- [NUMBER]] */
static bool parse_range(const char *at, ChoiceItem *item)
{
    if (!take_number(&at, &item->first))
        return false;
    if (*at != '-')
        item->last = item->first;
    else if (*++at && !take_number(&at, &item->last))
        return false;
    return !*at && item->first <= item->last;
}

/* item: range | PATTERN [@ range] */
static bool parse_item(ChoiceItem *item)
{
    if (isdigit((unsigned char)*item->text) || *item->text == '-')
        return parse_range(item->text, item);
    size_t length = strcspn(item->text, "@");
    item->pattern = xstrndup(item->text, length);
    return length > 0 && (!item->text[length] || parse_range(item->text + length + 1, item));
}

/* choice: item {, item} */
bool launch_choice_parse(LaunchChoice *choice, const char *text, Error *error)
{
    *choice = (LaunchChoice){0};
    for (size_t length;; text += length + 1) {
        length = length_up_to(text, ",");
        ChoiceItem item = {.text = drop_spaces(xstrndup(text, length)), .last = UINT64_MAX};
        bool is_valid = parse_item(&item);
        LIST_PUSH(choice->items, item);
        if (!is_valid)
            return fail(error, ERROR_INVALID,
                        "expected numbers, rising ranges and names, such as 0,4-7,scan*,sort@2, not '%.100s'",
                        item.text);
        if (!text[length])
            return true;
    }
}

void launch_choice_free(LaunchChoice *choice)
{
    LIST_EACH(item, choice->items) {
        free(item->text);
        free(item->pattern);
    }
    free(choice->items.items);
    if (choice->symbols)
        htab_delete(choice->symbols);
}

/* Namespaces and a template's arguments may be left out. */
static bool matches_part(const char *pattern, const char *name)
{
    for (;; name += length_up_to(name, ":") + 1) {
        char *plain = xstrndup(name, length_up_to(name, "<"));
        bool matches = fnmatch(pattern, name, 0) == 0 || fnmatch(pattern, plain, 0) == 0;
        free(plain);
        if (matches || !name[length_up_to(name, ":")])
            return matches;
    }
}

static bool matches_symbol(const char *pattern, const char *symbol)
{
    char *brief = cplus_demangle_v3(symbol, DMGL_ANSI),
         *full = cplus_demangle_v3(symbol, DMGL_ANSI | DMGL_PARAMS);
    /* A symbol holds its parameters' types, in which a wildcard would find too much. */
    bool matches = brief && full ? strcmp(pattern, symbol) == 0 || strcmp(pattern, drop_spaces(full)) == 0 ||
                                       matches_part(pattern, drop_spaces(brief))
                                 : fnmatch(pattern, symbol, 0) == 0;
    free(brief);
    free(full);
    return matches;
}

static hashval_t known_hash(const void *known)
{
    return htab_hash_string(((const KnownSymbol *)known)->symbol);
}

static int known_has_symbol(const void *known, const void *symbol)
{
    return strcmp(((const KnownSymbol *)known)->symbol, symbol) == 0;
}

static void known_free(void *known)
{
    free(((KnownSymbol *)known)->symbol);
    free(known);
}

static const KnownSymbol *know(LaunchChoice *choice, const char *symbol)
{
    if (!choice->symbols)
        choice->symbols = htab_create(16, known_hash, known_has_symbol, known_free);
    void **slot = htab_find_slot_with_hash(choice->symbols, symbol, htab_hash_string(symbol), INSERT);
    if (!*slot) {
        KnownSymbol *known = *slot = allocate(1, sizeof *known + choice->items.count * sizeof(bool));
        known->symbol = xstrdup(symbol);
        LIST_EACH(item, choice->items)
            known->matches[item - choice->items.items] =
                item->pattern && matches_symbol(item->pattern, symbol);
    }
    return *slot;
}

bool launch_choice_next(LaunchChoice *choice, const char *symbol)
{
    const KnownSymbol *known = symbol ? know(choice, symbol) : NULL;
    bool is_chosen = false;
    LIST_EACH(item, choice->items) {
        if (item->pattern && !(known && known->matches[item - choice->items.items]))
            continue;
        bool is_in_range = item->seen >= item->first && item->seen <= item->last;
        item->seen++;
        item->has_named = true;
        item->has_chosen |= is_in_range;
        is_chosen |= is_in_range;
    }
    return is_chosen;
}

bool launch_choice_is_open(const LaunchChoice *choice)
{
    LIST_EACH(item, choice->items)
        if (item->seen <= item->last)
            return true;
    return false;
}

void launch_choice_next_program(LaunchChoice *choice)
{
    LIST_EACH(item, choice->items)
        item->seen = 0;
}
