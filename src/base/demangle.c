/* A symbol can refer to its own earlier parts, so a few hundred bytes can stand for a name of any length. */
#include "base/demangle.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include "base/input_limits.h"
#include "base/util.h"

typedef struct {
    LIST(char) text;
    jmp_buf too_long;
} Name;

static void append(const char *piece, size_t length, void *context)
{
    Name *name = context;
    if (name->text.count + length > MAX_DEMANGLED_BYTES)
        longjmp(name->too_long, 1); /* the demangler keeps all its state on the stack */
    LIST_RESERVE(name->text, name->text.count + length + 1);
    *(char *)mempcpy(name->text.items + name->text.count, piece, length) = '\0';
    name->text.count += length;
}

static bool spell_out(Name *name, const char *symbol, int options)
{
    if (setjmp(name->too_long))
        return false;
    return cplus_demangle_v3_callback(symbol, options, append, name);
}

char *demangle(const char *symbol, int options)
{
    Name name = {0};
    if (spell_out(&name, symbol, options))
        return name.text.items;
    free(name.text.items);
    return NULL;
}
