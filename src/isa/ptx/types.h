/* PTX's fundamental types. */
#pragma once

#include "base/util.h"

typedef enum { KIND_BITS, KIND_UNSIGNED, KIND_SIGNED, KIND_FLOAT, KIND_PREDICATE, KIND_OPAQUE } PtxTypeKind;

#define PTX_TYPES(X)                        \
    X(PRED, "pred", 1, PREDICATE)           \
    X(B8, "b8", 8, BITS)                    \
    X(B16, "b16", 16, BITS)                 \
    X(B32, "b32", 32, BITS)                 \
    X(B64, "b64", 64, BITS)                 \
    X(B128, "b128", 128, BITS)              \
    X(U8, "u8", 8, UNSIGNED)                \
    X(U16, "u16", 16, UNSIGNED)             \
    X(U32, "u32", 32, UNSIGNED)             \
    X(U64, "u64", 64, UNSIGNED)             \
    X(S8, "s8", 8, SIGNED)                  \
    X(S16, "s16", 16, SIGNED)               \
    X(S32, "s32", 32, SIGNED)               \
    X(S64, "s64", 64, SIGNED)               \
    X(F16, "f16", 16, FLOAT)                \
    X(F16X2, "f16x2", 32, FLOAT)            \
    X(BF16, "bf16", 16, FLOAT)              \
    X(BF16X2, "bf16x2", 32, FLOAT)          \
    X(TF32, "tf32", 32, FLOAT)              \
    X(F32, "f32", 32, FLOAT)                \
    X(F64, "f64", 64, FLOAT)                \
    X(TEXREF, "texref", 64, OPAQUE)         \
    X(SAMPLERREF, "samplerref", 64, OPAQUE) \
    X(SURFREF, "surfref", 64, OPAQUE)

#define AS_PTX_TYPE(id, name, bits, kind) TYPE_##id,
typedef enum { TYPE_NONE, PTX_TYPES(AS_PTX_TYPE) TYPE_COUNT } PtxType;

typedef struct {
    const char *name;
    unsigned bits;
    PtxTypeKind kind;
} PtxTypeInfo;

extern const PtxTypeInfo ptx_types[TYPE_COUNT];

/* The type with this name, without its dot, or TYPE_NONE. */
PtxType ptx_type_named(const char *name, size_t length);
