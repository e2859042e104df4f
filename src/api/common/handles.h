/* Opaque handles that can be checked, so that a stale or invented one is an error and not a crash. */
#pragma once

#include "base/util.h"

typedef struct {
    void *object; /* NULL when free */
    uint32_t generation;
} HandleSlot;

/* A zeroed table is empty. */
typedef struct {
    LIST(HandleSlot) slots;
    LIST(uint32_t) free_slots;
} Handles;

void *handle_create(Handles *table, void *object);
void *handle_find(const Handles *table, const void *handle); /* NULL unless it is live */
void handle_destroy(Handles *table, const void *handle);

/* Destroys every handle, and calls `destroy`, if given, on its object. */
void handles_clear(Handles *table, void (*destroy)(void *object));
