#include "exec/services.h"

#include "exec/heap.h"
#include "exec/store_log.h"
#include "exec/warp.h"

#include <inttypes.h>
#include <stdlib.h>

static void perform_in_order(Exec *x, Deferred work)
{
    work.cycle = x->now;
    if (x->log)
        LIST_PUSH(x->log->deferred, work);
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

typedef struct {
    Exec *x;
    unsigned lane;
    Address next_argument;
    int taken;
    FILE *out;
} Printer;

static uint64_t take_argument(Printer *printer, size_t size)
{
    uint64_t value = 0;
    printer->next_argument = round_up(printer->next_argument, size) + size;
    printer->taken++;
    thread_read(printer->x, printer->lane, printer->next_argument - size, &value, size);
    return value;
}

/* A width or a precision. Absurd ones are cut, as the card's buffer would cut them. */
static int take_number(Printer *printer, const char **at)
{
    enum { MOST = 1 << 20 };
    char *end = (char *)*at + 1;
    long number = **at == '*' ? (int32_t)take_argument(printer, 4) : strtol(*at, &end, 10);
    *at = end;
    return (int)(number > MOST ? MOST : number < -MOST ? -MOST : number);
}

/* Prints the conversion that starts at `start`, and returns what follows it. */
static const char *print_conversion(Printer *printer, const char *start)
{
    size_t flags = strspn(start + 1, "-+ #0");
    const char *at = start + 1 + flags;
    int width = take_number(printer, &at), precision = -1;
    if (*at == '.') {
        at++;
        precision = take_number(printer, &at);
    }
    size_t shorts = strspn(at, "h"), longs = strspn(at + shorts, "ljztL");
    at += shorts + longs;

    char host_format[32];
    bool is_integer = *at && strchr("diouxX", *at);
    const char *length = !is_integer ? "" : longs ? "l" : shorts > 1 ? "hh" : shorts ? "h" : "";
    snprintf(host_format, sizeof host_format, "%%%.*s*.*%s%c", (int)min_u64(flags, 16), start + 1, length,
             *at);
    if (is_integer && longs) {
        fprintf(printer->out, host_format, width, precision, take_argument(printer, 8));
    } else if (is_integer || *at == 'c') {
        fprintf(printer->out, host_format, width, precision, (uint32_t)take_argument(printer, 4));
    } else if (*at && strchr("eEfFgGaA", *at)) {
        union {
            uint64_t bits;
            double value;
        } real = {take_argument(printer, 8)};
        fprintf(printer->out, host_format, width, precision, real.value);
    } else if (*at == 'p') {
        fprintf(printer->out, host_format, width, precision, host_pointer(take_argument(printer, 8)));
    } else if (*at == 's') {
        Address address = take_argument(printer, 8);
        char *text =
            address ? thread_read_string(printer->x, printer->lane, address, (size_t)precision) : NULL;
        fprintf(printer->out, host_format, width, precision, text ? text : "(null)");
        free(text);
    } else {
        fwrite(start, 1, *at == '%' ? 1 : (size_t)(at - start) + (*at != '\0'), printer->out);
    }
    return at + (*at != '\0');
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
    Printer printer = {x, lane, arguments, 0, open_memstream(&text, &length)};
    for (const char *at = pattern; *at;) {
        if (*at == '%')
            at = print_conversion(&printer, at);
        else
            fputc(*at++, printer.out);
    }
    fclose(printer.out);
    free(pattern);
    perform_in_order(x, (Deferred){.perform = print_text,
                                   .object = text,
                                   .size = x->warp->state == WARP_FAULTED ? 0 : length});
    return printer.taken;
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
    perform_in_order(x, (Deferred){.perform = allocate_block,
                                   .object = x->launch->heap,
                                   .size = size,
                                   .insn = in,
                                   .registers = x->pools[POOL_REGISTERS],
                                   .lane = lane});
}

static void release_block(const Deferred *work) { heap_release(work->object, work->address); }

void service_release(Exec *x, unsigned lane, Address address)
{
    if (address && !heap_holds(x->launch->heap, address))
        warp_fault(x, FAULT_ILLEGAL_ADDRESS, lane,
                   "illegal address: free of 0x%" PRIx64 ", which malloc did not return or is already free",
                   address);
    else if (address)
        perform_in_order(x,
                         (Deferred){.perform = release_block, .object = x->launch->heap, .address = address});
}
