#include "exec/format.h"

#include "exec/arith/narrow_float.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *flags;
    int flag_count, width, precision;
    unsigned elements;     /* 0 for a scalar */
    unsigned length_bytes; /* as the length modifier says; 0 without one */
    char letter;
} Conversion;

/* A width or a precision. Absurd ones are cut, as the card's buffer would cut them. */
static int parse_number(const char **at, FormatArguments *arguments)
{
    enum { MOST = 1 << 20 };
    char *end = (char *)*at + 1;
    int32_t given[FORMAT_MAX_BYTES / sizeof(int32_t)] = {0};
    if (**at == '*')
        arguments->take(arguments, (FormatWanted){1, sizeof(int32_t), false}, (uint8_t *)given);
    long number = **at == '*' ? given[0] : strtol(*at, &end, 10);
    *at = end;
    return (int)(number > MOST ? MOST : number < -MOST ? -MOST : number);
}

/* % flags width .precision vN length letter. Leaves `at` on the letter. */
static Conversion parse_conversion(const char **at, FormatArguments *arguments)
{
    size_t flags = strspn(*at + 1, "-+ #0");
    Conversion conversion = {.flags = *at + 1, .flag_count = (int)min_u64(flags, 16), .precision = -1};
    *at += 1 + flags;
    conversion.width = parse_number(at, arguments);
    if (**at == '.') {
        ++*at;
        conversion.precision = parse_number(at, arguments);
    }
    if (**at == 'v') {
        char *end;
        unsigned long elements = strtoul(*at + 1, &end, 10);
        if (elements >= 2 && elements <= FORMAT_MAX_ELEMENTS) {
            conversion.elements = (unsigned)elements;
            *at = end;
        }
    }
    size_t shorts = strspn(*at, "h"), longs = strspn(*at + shorts, "ljztL");
    *at += shorts + longs;
    conversion.length_bytes = longs ? (shorts ? 4 : 8) : shorts > 1 ? 1 : shorts ? 2 : 0;
    conversion.letter = **at;
    return conversion;
}

static bool is_one_of(char letter, const char *letters) { return letter && strchr(letters, letter); }
static bool is_integer(const Conversion *conversion) { return is_one_of(conversion->letter, "diouxX"); }
static bool is_real(const Conversion *conversion) { return is_one_of(conversion->letter, "eEfFgGaA"); }

static FormatWanted wanted_by(const Conversion *c)
{
    if (c->elements)
        return (FormatWanted){c->elements, c->length_bytes ? c->length_bytes : 4, is_real(c)};
    bool is_wide = is_real(c) || c->letter == 'p' || (is_integer(c) && c->length_bytes == 8);
    return (FormatWanted){1, is_wide ? 8 : 4, is_real(c)};
}

static double real_of(uint64_t bits, unsigned bytes)
{
    union {
        uint64_t bits;
        double wide;
        float single;
    } real = {bits};
    return bytes == 8 ? real.wide : bytes == 4 ? real.single : narrow_to_f32((uint32_t)bits, FORMAT_F16);
}

static void print_element(FILE *out, const char *host_format, const Conversion *c, uint64_t bits,
                          unsigned bytes)
{
    if (is_real(c)) {
        fprintf(out, host_format, c->width, c->precision, real_of(bits, bytes));
    } else if (is_integer(c)) {
        unsigned unused = 64 - 8 * (unsigned)min_u64(bytes, c->length_bytes ? c->length_bytes : 4);
        bits <<= unused;
        fprintf(out, host_format, c->width, c->precision,
                is_one_of(c->letter, "di") ? (uint64_t)((int64_t)bits >> unused) : bits >> unused);
    } else if (c->letter == 'p') {
        fprintf(out, host_format, c->width, c->precision, (void *)(uintptr_t)bits);
    } else {
        fprintf(out, host_format, c->width, c->precision, (int)bits);
    }
}

/* Prints the conversion that starts at `start`, and returns what follows it. */
static const char *print_conversion(FILE *out, const char *start, FormatArguments *arguments)
{
    const char *at = start;
    Conversion c = parse_conversion(&at, arguments);
    char host_format[32];
    snprintf(host_format, sizeof host_format, "%%%.*s*.*%s%c", c.flag_count, c.flags,
             is_integer(&c) ? "l" : "", c.letter);
    if (is_integer(&c) || is_real(&c) || is_one_of(c.letter, "cp")) {
        FormatWanted wanted = wanted_by(&c);
        uint8_t bytes[FORMAT_MAX_BYTES] = {0};
        unsigned size = arguments->take(arguments, wanted, bytes);
        for (unsigned i = 0; i < wanted.elements; i++) {
            uint64_t bits = 0;
            memcpy(&bits, bytes + i * size, size);
            if (i > 0)
                fputc(',', out);
            print_element(out, host_format, &c, bits, size);
        }
    } else if (c.letter == 's') {
        char *text = arguments->take_string(arguments, (size_t)c.precision);
        fprintf(out, host_format, c.width, c.precision, text ? text : "(null)");
        free(text);
    } else {
        fwrite(start, 1, c.letter == '%' ? 1 : (size_t)(at - start) + (c.letter != '\0'), out);
    }
    return at + (c.letter != '\0');
}

void format_print(FILE *out, const char *format, FormatArguments *arguments)
{
    while (*format) {
        if (*format == '%')
            format = print_conversion(out, format, arguments);
        else
            fputc(*format++, out);
    }
}
