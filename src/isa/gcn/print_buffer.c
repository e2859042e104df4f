/* A record is a format's number and then the arguments, whose sizes come with the format. A string is stored
 * in place. */
#include "isa/gcn/print_buffer.h"

#include "base/config.h"
#include "exec/format.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    uint32_t used, capacity;
    char records[1 * MIB];
} PrintBuffer;

typedef struct {
    FormatArguments arguments;
    const char *data;
    char *sizes; /* each followed by a colon */
    unsigned long left;
} Record;

Address print_buffer_open(AddressSpace *memory)
{
    Address address = address_space_allocate(memory, sizeof(PrintBuffer), REGION_MANAGED, 0);
    PrintBuffer *buffer = host_pointer(address);
    if (buffer)
        buffer->capacity = sizeof buffer->records;
    return address;
}

static uint32_t take_number(char **text)
{
    uint32_t number = (uint32_t)strtoul(*text, text, 10);
    *text += **text == ':';
    return number;
}

static size_t next_argument(Record *record, const char **bytes)
{
    size_t size = record->left ? take_number(&record->sizes) : 0;
    record->left -= record->left != 0;
    *bytes = record->data;
    record->data += size;
    return size;
}

static unsigned take(FormatArguments *arguments, FormatWanted wanted, uint8_t bytes[FORMAT_MAX_BYTES])
{
    const char *stored;
    size_t size = min_u64(next_argument((Record *)arguments, &stored), FORMAT_MAX_BYTES);
    memcpy(bytes, stored, size);
    size_t element = size / (wanted.elements == 3 ? 4 : wanted.elements);
    return element ? (unsigned)bit(highest_bit(min_u64(element, 8))) : wanted.element_bytes;
}

static char *take_string(FormatArguments *arguments, size_t most_bytes)
{
    const char *stored;
    size_t size = next_argument((Record *)arguments, &stored);
    size_t length = strnlen(stored, size);
    length -= length % 4 == 1 && stored[length - 1] == '\xff'; /* see pad_printed_strings */
    return strndup(stored, min_u64(length, most_bytes));
}

/* The compiler writes control characters as in C, and a colon as \72. */
static void unescape(char *text)
{
    static const char letters[] = "abfnrtv", meanings[] = "\a\b\f\n\r\t\v";
    for (const char *from = text; (*text = *from); text++, from++) {
        const char *letter = *from == '\\' && from[1] ? strchr(letters, from[1]) : NULL;
        if (letter) {
            *text = meanings[letter - letters];
            from++;
        } else if (strncmp(from, "\\72", 3) == 0) {
            *text = ':';
            from += 2;
        }
    }
}

/* Returns its size, or 0 if it is not a whole record. */
static size_t print_record(const char *data, size_t size, const Metadata *metadata)
{
    uint32_t id;
    memcpy(&id, data, sizeof id);
    LIST_EACH(description, metadata->print_formats) {
        char *text = (char *)*description;
        if (take_number(&text) != id)
            continue;
        Record record = {{take, take_string}, data + sizeof id, .left = take_number(&text)};
        record.sizes = text;
        size_t length = sizeof id;
        for (unsigned long left = record.left; left && *text; left--)
            length += take_number(&text);
        if (length > size)
            return 0;
        char *format = strdup(text);
        unescape(format);
        format_print(stdout, format, &record.arguments);
        free(format);
        return length;
    }
    return 0;
}

void print_buffer_close(AddressSpace *memory, Address address, const Metadata *metadata)
{
    const PrintBuffer *buffer = host_pointer(address);
    size_t used = min_u64(buffer->used, sizeof buffer->records);
    for (size_t at = 0, length = 1; length && at + sizeof(uint32_t) <= used; at += length)
        length = print_record(buffer->records + at, used - at, metadata);
    fflush(stdout);
    address_space_release(memory, address);
}
