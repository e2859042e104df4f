#include "report/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#include "base/demangle.h"

char *text_vformat(const char *format, va_list arguments)
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        abort();
    return text;
}

char *text_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_vformat(format, arguments);
    va_end(arguments);
    return text;
}

bool text_make_printable(char *text)
{
    bool clean = true;
    for (char *end = text + strlen(text); text < end;) {
        wchar_t character = 0;
        size_t bytes = mbrtowc(&character, text, end - text, &(mbstate_t){0});
        if (bytes <= (size_t)(end - text) && (iswprint(character) || character == '\n')) {
            text += bytes;
        } else {
            *text++ = '?';
            clean = false;
        }
    }
    return clean;
}

char *text_demangle(const char *symbol, bool brief)
{
    char *name = demangle(symbol, brief ? DMGL_ANSI : DMGL_ANSI | DMGL_PARAMS);
    if (!name)
        name = xstrdup(symbol);
    text_make_printable(name);
    return name;
}

NumberText text_count(uint64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    NumberText number = {{0}};
    char *next = number.text;
    for (int i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            *next++ = ',';
        *next++ = digits[i];
    }
    return number;
}

NumberText text_duration(uint64_t ns)
{
    static const char *const units[] = {"us", "ms", "s"};
    double value = (double)ns / 1000;
    size_t unit = 0;
    for (; value >= 1000 && unit + 1 < COUNT_OF(units); unit++)
        value /= 1000;
    NumberText number;
    snprintf(number.text, sizeof number.text, "%.2f %s", value, units[unit]);
    return number;
}
