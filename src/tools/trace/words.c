#include "tools/trace/words.h"

#include <inttypes.h>
#include <locale.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#include "base/demangle.h"

#define HAVE_DECL_BASENAME 1

/* The bytes of the printable character that `text` starts with, or 0. The program's locale may be any. */
static size_t printable_bytes(const char *text, size_t size)
{
    if ((unsigned char)*text < 0x80)
        return (*text >= ' ' && *text != 0x7f) || *text == '\n';
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), programs = uselocale(utf8);
    wchar_t character = 0;
    size_t bytes = mbrtowc(&character, text, size, &(mbstate_t){0});
    bool is_printable = bytes <= size && iswprint(character);
    uselocale(programs);
    freelocale(utf8);
    return is_printable ? bytes : 0;
}

void print_inert(FILE *out, const char *text, size_t size)
{
    const char *clean = text, *end = text + size;
    while (text < end) {
        size_t bytes = printable_bytes(text, end - text);
        text += bytes;
        if (bytes)
            continue;
        fwrite(clean, 1, text - clean, out);
        fputc('?', out);
        clean = ++text;
    }
    fwrite(clean, 1, end - clean, out);
}

void print_json_string(FILE *out, const char *text)
{
    fputc('"', out);
    for (;; text++) {
        size_t plain = strcspn(text, "\"\\\n");
        print_inert(out, text, plain);
        text += plain;
        if (!*text)
            break;
        fprintf(out, "\\%c", *text == '\n' ? 'n' : *text);
    }
    fputc('"', out);
}

char *brief_name(const Kernel *kernel)
{
    char *name = demangle(kernel->symbol, DMGL_ANSI);
    return name ? name : xstrdup(kernel->symbol);
}

uint64_t instruction_address(const Kernel *kernel, uint32_t pc)
{
    return (uint64_t)kernel->code[pc].fetch_index * kernel->fetch_unit;
}

void print_instruction_place(FILE *out, const Kernel *kernel, uint32_t pc)
{
    const InsnOrigin *origin = &kernel->origins[pc];
    if (origin->line)
        fprintf(out, "%s:%u", basename(origin->file), origin->line);
    else
        fprintf(out, "%s:0x%" PRIx64, basename(origin->file), instruction_address(kernel, pc));
    if (origin->source_file)
        fprintf(out, " (%s:%u)", basename(origin->source_file), origin->source_line);
}
