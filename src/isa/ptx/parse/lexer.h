/* Splits PTX into tokens, one at a time. A Lexer is only a position: copy it to look ahead or to go back. */
#pragma once

#include "isa/ptx/parse/names.h"

/* A one-character operator or bracket is its own kind: ';', '{', '+'. */
typedef enum {
    TOKEN_END,
    TOKEN_NAME = 128,
    TOKEN_DIRECTIVE, /* a word that starts with a dot */
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_SHIFT_LEFT,
    TOKEN_SHIFT_RIGHT,
    TOKEN_LESS_EQUAL,
    TOKEN_GREATER_EQUAL,
    TOKEN_EQUAL,
    TOKEN_NOT_EQUAL,
    TOKEN_AND,
    TOKEN_OR,
    TOKEN_INVALID,
} TokenKind;

typedef enum { CONSTANT_SIGNED, CONSTANT_UNSIGNED, CONSTANT_F32, CONSTANT_F64 } ConstantKind;

typedef struct {
    ConstantKind kind;
    union {
        uint64_t bits;
        double real; /* with CONSTANT_F64 */
    };
} Constant;

typedef struct {
    int kind; /* a TokenKind or a character */
    Keyword keyword;
    uint32_t line;
    const char *start, *end;
    union {
        Name *name;          /* of a name or a directive */
        Constant number;     /* of a number */
        const char *problem; /* of an invalid token */
    };
} Token;

typedef struct {
    Token token;     /* the current one */
    const char *end; /* of the text; a NUL must stand there */
    NameTable *names;
} Lexer;

void lexer_start(Lexer *lexer, const char *text, size_t length, NameTable *names);
void lexer_advance(Lexer *lexer);

/* Extends the current name over the `.modifiers` that touch it. */
void lexer_widen_to_mnemonic(Lexer *lexer);

/* Moves from a '{' to the token after its '}', whatever lies between. False if the text ends first. */
bool lexer_skip_block(Lexer *lexer);

static inline bool is_decimal_digit(char c) { return c >= '0' && c <= '9'; }
