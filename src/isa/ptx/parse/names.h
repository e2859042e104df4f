/* Each distinct word of a text is stored once, so that words compare by pointer, and what a word means in
 * the current scope is one field away. */
#pragma once

#include "isa/ptx/parse/syntax.h"

#define PTX_KEYWORDS(X)                              \
    X(ABI_PRESERVE, ".abi_preserve")                 \
    X(ABI_PRESERVE_CONTROL, ".abi_preserve_control") \
    X(ADDRESS_SIZE, ".address_size")                 \
    X(ALIAS, ".alias")                               \
    X(ALIGN, ".align")                               \
    X(ATTRIBUTE, ".attribute")                       \
    X(BLOCKSARECLUSTERS, ".blocksareclusters")       \
    X(BRANCHTARGETS, ".branchtargets")               \
    X(CALLPROTOTYPE, ".callprototype")               \
    X(CALLTARGETS, ".calltargets")                   \
    X(COMMON, ".common")                             \
    X(CONST, ".const")                               \
    X(ENTRY, ".entry")                               \
    X(EXPLICITCLUSTER, ".explicitcluster")           \
    X(EXTERN, ".extern")                             \
    X(FILE, ".file")                                 \
    X(FUNC, ".func")                                 \
    X(GLOBAL, ".global")                             \
    X(LOC, ".loc")                                   \
    X(LOCAL, ".local")                               \
    X(MANAGED, ".managed")                           \
    X(MAXCLUSTERRANK, ".maxclusterrank")             \
    X(MAXNCTAPERSM, ".maxnctapersm")                 \
    X(MAXNREG, ".maxnreg")                           \
    X(MAXNTID, ".maxntid")                           \
    X(MINNCTAPERSM, ".minnctapersm")                 \
    X(NORETURN, ".noreturn")                         \
    X(PARAM, ".param")                               \
    X(PRAGMA, ".pragma")                             \
    X(PTR, ".ptr")                                   \
    X(REG, ".reg")                                   \
    X(REQNCTAPERCLUSTER, ".reqnctapercluster")       \
    X(REQNTID, ".reqntid")                           \
    X(SECTION, ".section")                           \
    X(SHARED, ".shared")                             \
    X(TARGET, ".target")                             \
    X(TEX, ".tex")                                   \
    X(UNIFIED, ".unified")                           \
    X(V2, ".v2")                                     \
    X(V4, ".v4")                                     \
    X(V8, ".v8")                                     \
    X(VERSION, ".version")                           \
    X(VISIBLE, ".visible")                           \
    X(WEAK, ".weak")                                 \
    X(FUNCTION_NAME, "function_name")                \
    X(GENERIC, "generic")                            \
    X(INLINED_AT, "inlined_at")                      \
    X(SINK, "_")                                     \
    X(WARP_SZ, "WARP_SZ")

#define AS_KEYWORD(id, text) KEY_##id,
typedef enum { KEY_NONE, PTX_KEYWORDS(AS_KEYWORD) } Keyword;

/* What a word can be declared as. Each role has its own scoping. */
typedef enum {
    ROLE_STORAGE, /* a register or a variable */
    ROLE_RANGE,   /* the `%r` of `%r<100>` */
    ROLE_LABEL,
    ROLE_COUNT,
} Role;

typedef struct Name {
    const char *text; /* ends in a NUL, and outlives the table */
    size_t length;
    uint32_t hash;
    Keyword keyword;
    struct Name *next_in_bucket;
    struct Name *stem;                    /* the word without its last digit, once that has been needed */
    struct Binding *bindings[ROLE_COUNT]; /* the innermost declarations */
    PtxFunction *function;
} Name;

typedef struct {
    Arena *texts;
    Arena names;
    Name **buckets;
    size_t bucket_count, count;
} NameTable;

void names_init(NameTable *table, Arena *texts);
Name *names_intern(NameTable *table, const char *text, size_t length);
Name *names_join(NameTable *table, const Name *prefix, const char *suffix);
void names_free(NameTable *table);
