/* A handle holds its slot's index, and above that a generation that no other handle has. */
#include "api/common/handles.h"

#include "exec/address_space.h"

static uint32_t index_of(const void *handle) { return (uint32_t)(uintptr_t)handle; }

void *handle_create(Handles *table, void *object)
{
    static uint32_t generations;
    if (table->free_slots.count == 0) {
        LIST_PUSH(table->free_slots, (uint32_t)table->slots.count);
        LIST_PUSH(table->slots, (HandleSlot){0});
    }
    uint32_t index = table->free_slots.items[--table->free_slots.count];
    table->slots.items[index] = (HandleSlot){object, ++generations};
    return host_pointer((uint64_t)generations << 32 | index);
}

void *handle_find(const Handles *table, const void *handle)
{
    if (index_of(handle) >= table->slots.count)
        return NULL;
    HandleSlot slot = table->slots.items[index_of(handle)];
    return slot.generation == (uintptr_t)handle >> 32 ? slot.object : NULL;
}

void handle_destroy(Handles *table, const void *handle)
{
    table->slots.items[index_of(handle)].object = NULL;
    LIST_PUSH(table->free_slots, index_of(handle));
}

void handles_clear(Handles *table, void (*destroy)(void *object))
{
    LIST_EACH(slot, table->slots)
        if (slot->object && destroy)
            destroy(slot->object);
    table->slots.count = table->free_slots.count = 0;
}
