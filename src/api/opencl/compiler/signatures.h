/* What the source said of each kernel and its arguments. Their offsets and sizes are the loaded kernel's. */
#pragma once

#include "api/opencl/compiler/bytes.h"

typedef enum {
    ARGUMENT_VALUE,
    ARGUMENT_GLOBAL,
    ARGUMENT_CONSTANT,
    ARGUMENT_LOCAL,
    ARGUMENT_IMAGE,
    ARGUMENT_SAMPLER,
    ARGUMENT_UNKNOWN, /* in PTX from another compiler */
} ArgumentKind;

typedef struct {
    ArgumentKind kind;
    const char *name, *type;
    bool may_read, may_write; /* an image */
    bool is_const, is_restrict, is_volatile;
} ArgumentSignature;

typedef struct {
    const char *name;
    ArgumentSignature *arguments;
    size_t argument_count;
    size_t required_size[3], size_hint[3]; /* zeros for none */
    const char *vector_hint;               /* or NULL */
    bool has_edge_groups;                  /* a range need not be a multiple of its work-groups */
} KernelSignature;

typedef struct {
    KernelSignature *kernels;
    size_t count;
} Signatures;

/* ir_signatures.c */

Signatures signatures_of_ir(Arena *arena, const char *ir);

/* PTX says too little of its arguments, so ours starts with the lines of the IR that do, after this mark. */
#define SIGNATURE_COMMENT "//: "
Bytes signatures_as_comments(Arena *arena, const char *ir);
Signatures signatures_of_ptx(Arena *arena, const char *ptx);

/* object_signatures.c. For a code object that the device has loaded. */

Signatures signatures_of_code_object(Arena *arena, Bytes code);
