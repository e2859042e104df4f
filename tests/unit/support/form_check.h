/* Holds PTX forms to a reference, on edge values and seeded inputs. */
#pragma once

#include "isa/ptx/ops/select.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { MAX_CASE_SOURCES = 6, MAX_CASE_RESULTS = 4 };

/* One lane of one instruction. Values are zero-extended. */
typedef struct {
    const char *mnemonic;
    const PtxForm *form;
    PtxType type, source_type; /* the first and the last that the mnemonic names */
    unsigned bits;             /* of `type` */
    unsigned source_count, result_count;
    uint64_t in[MAX_CASE_SOURCES];
    uint64_t got;                        /* the first result, for a reference that allows a range */
    uint64_t expected[MAX_CASE_RESULTS]; /* the reference fills in all but the first */
} FormCase;

/* Returns the first result. Bits above its type do not count. */
typedef uint64_t (*FormReference)(FormCase *c);

/* `pattern` is expanded as by a shell: "add{,.sat}.s32". `shape` has a digit for each operand, the number of
 * its elements; with signs and selectors, it is like "1 -1.h0 1.b2 1". Each form also has to give the same
 * bits at every vector width, leave idle lanes alone, and allow its destination to be a source. */
void check_forms(const char *pattern, const char *shape, FormReference reference);

/* The same, while the top 16 bits of the first source take every value. */
void sweep_forms(const char *pattern, const char *shape, FormReference reference);

bool select_form(const char *mnemonic, const char *shape, PtxSelection *selection, Error *error);

/* The first result of a form whose operands have one element each. */
uint64_t evaluate_form(const char *mnemonic, unsigned source_count, const uint64_t *sources);
#define EVALUATE(mnemonic, ...) \
    evaluate_form(mnemonic, COUNT_OF(((uint64_t[]){__VA_ARGS__})), (uint64_t[]){__VA_ARGS__})

/* Whether `word` is the opcode or one of the suffixes. */
bool has(const FormCase *c, const char *word);

__int128 integer_value(uint64_t bits, PtxType type);
__int128 clamp_to_type(__int128 value, PtxType type);
