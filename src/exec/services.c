#include "exec/services.h"

#include "exec/format.h"
#include "exec/heap.h"
#include "exec/journal.h"
#include "exec/warp.h"

#include <inttypes.h>
#include <stdlib.h>

void service_in_order(Exec *x, Deferred work)
{
    work.cycle = x->now;
    if (x->log)
        LIST_PUSH(x->log->deferred, work);
    else if (x->launch->journal)
        x->launch->journal->is_refused = true;
    else
        work.perform(&work);
}

char *thread_read_string(Exec *x, unsigned lane, Address address, size_t most_bytes)
{
    LIST(char) text = {0};
    for (char next = 1; next;) {
        next = '\0';
        if (text.count < most_bytes && !thread_read(x, lane, address + text.count, &next, 1)) {
            free(text.items);
            return NULL;
        }
        LIST_PUSH(text, next);
    }
    return text.items;
}

/* Arguments in a thread's memory, each at its natural alignment. */
typedef struct {
    FormatArguments arguments;
    Exec *x;
    unsigned lane;
    Address next;
    int taken;
} PackedArguments;

static unsigned take_packed(FormatArguments *arguments, FormatWanted wanted, uint8_t bytes[FORMAT_MAX_BYTES])
{
    PackedArguments *packed = (PackedArguments *)arguments;
    size_t size = wanted.element_bytes, whole = size * (wanted.elements == 3 ? 4 : wanted.elements);
    Address start = round_up(packed->next, whole);
    packed->next = start + whole;
    packed->taken++;
    for (size_t at = 0; at < size * wanted.elements; at += size)
        if (!thread_read(packed->x, packed->lane, start + at, bytes + at, size))
            break;
    return wanted.element_bytes;
}

static char *take_packed_string(FormatArguments *arguments, size_t most_bytes)
{
    PackedArguments *packed = (PackedArguments *)arguments;
    Address address[FORMAT_MAX_ELEMENTS] = {0};
    take_packed(arguments, (FormatWanted){1, sizeof(Address), false}, (uint8_t *)address);
    return address[0] ? thread_read_string(packed->x, packed->lane, address[0], most_bytes) : NULL;
}

static void print_text(const Deferred *work)
{
    fwrite(work->object, 1, work->size, stdout);
    free(work->object);
}

int service_printf(Exec *x, unsigned lane, Address format, Address arguments)
{
    char *pattern = format ? thread_read_string(x, lane, format, SIZE_MAX) : NULL, *text;
    if (!pattern)
        return -1;
    size_t length;
    PackedArguments packed = {{take_packed, take_packed_string}, x, lane, arguments, 0};
    FILE *out = open_memstream(&text, &length);
    format_print(out, pattern, &packed.arguments);
    fclose(out);
    free(pattern);
    service_in_order(x, (Deferred){.perform = print_text,
                                   .object = text,
                                   .size = x->warp->state == WARP_FAULTED ? 0 : length});
    if (x->launch->journal)
        free(text);
    return packed.taken;
}

static void allocate_block(const Deferred *work)
{
    Address address = heap_allocate(work->object, work->size);
    for (unsigned word = 0; word < work->insn->dst_count; word++)
        ((uint32_t *)(work->registers + work->insn->dst[word].offset))[work->lane] =
            (uint32_t)(address >> 32 * word);
}

void service_allocate(Exec *x, const Insn *in, unsigned lane, uint64_t size)
{
    service_in_order(x, (Deferred){.perform = allocate_block,
                                   .object = x->launch->heap,
                                   .size = size,
                                   .insn = in,
                                   .registers = x->pools[POOL_REGISTERS],
                                   .lane = lane});
}

static void release_block(const Deferred *work) { heap_release(work->object, work->address); }

void service_release(Exec *x, unsigned lane, Address address)
{
    if (!address)
        return;
    if (!heap_holds(x->launch->heap, address)) {
        TELL_TOOLS(x->launch->tools, access_refused, x, &(Refusal){.address = address, .lane = lane});
        warp_fault(x, FAULT_ILLEGAL_ADDRESS, lane,
                   "illegal address: free of 0x%" PRIx64 ", which malloc did not return or is already free",
                   address);
        return;
    }
    TELL_TOOLS(x->launch->tools, memory_freed, address, 1);
    service_in_order(x, (Deferred){.perform = release_block, .object = x->launch->heap, .address = address});
}
