#include "cli/nearest.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { MAX_COMPARED = 64 };

/* Insertions, deletions, changes and swaps of neighbours, ignoring case. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t rows = strnlen(a, MAX_COMPARED), columns = strnlen(b, MAX_COMPARED);
    uint8_t cost[MAX_COMPARED + 1][MAX_COMPARED + 1] = {{0}};
    for (size_t i = 0; i <= MAX_COMPARED; i++)
        cost[i][0] = cost[0][i] = i;
    for (size_t i = 1; i <= rows; i++) {
        for (size_t j = 1; j <= columns; j++) {
            bool differ = tolower((uint8_t)a[i - 1]) != tolower((uint8_t)b[j - 1]);
            cost[i][j] = min_u64(min_u64(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + differ);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = min_u64(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[rows][columns];
}

void nearest_offer(Nearest *nearest, const char *name)
{
    size_t distance = edit_distance(nearest->typed, name);
    /* A key given without its section, or cut short, is as near as one with a slip. */
    if (strcasestr(name, nearest->typed))
        distance = min_u64(distance, 1);
    if (!*nearest->name || distance < nearest->distance) {
        snprintf(nearest->name, sizeof nearest->name, "%s", name);
        nearest->distance = distance;
    }
}

bool nearest_is_close(const Nearest *nearest)
{
    return *nearest->name && 2 * nearest->distance <= strnlen(nearest->typed, MAX_COMPARED);
}

const char *nearest_hint(Nearest *nearest)
{
    snprintf(nearest->hint, sizeof nearest->hint, "; did you mean '%.2s%s'?", nearest->prefix ?: "",
             nearest->name);
    return nearest_is_close(nearest) ? nearest->hint : "";
}
