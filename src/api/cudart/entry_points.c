/* Makes the exported functions from the rows of calls.def: one for each version of the
 * runtime and each form of the name. */
#include <string.h>

#include "api/common/runtime.h"
#include "api/cuda/runtime_hooks.h"
#include "api/parameters.h"

/* Each of these applies M(name, version, per_thread_stream, ...) to what a column stands for. */
#define V12(FORMS, ...) FORMS(12, __VA_ARGS__)
#define V13(FORMS, ...) FORMS(13, __VA_ARGS__)
#define BOTH(FORMS, ...) FORMS(12, __VA_ARGS__) FORMS(13, __VA_ARGS__)
#define PLAIN(version, M, name, ...) M(name, version, false, __VA_ARGS__)
#define PTSZ(version, M, name, ...) \
    M(name, version, false, __VA_ARGS__) M(name##_ptsz, version, true, __VA_ARGS__)
#define PTDS(version, M, name, ...) \
    M(name, version, false, __VA_ARGS__) M(name##_ptds, version, true, __VA_ARGS__)

/* A look-up that names no version gets 13. */
#define SYMBOL_VERSION_12 "@libcudart.so.12"
#define SYMBOL_VERSION_13 "@@libcudart.so.13"
#define EXPORT(function, name, version) __asm__(".symver " #function ", " #name SYMBOL_VERSION_##version);

#define DEFINE(name, version, per_thread_stream, needs, work, ...)                                 \
    cudaError_t v##version##_##name(__VA_ARGS__)                                                   \
    {                                                                                              \
        cudaError_t refusal = call_begin((Caller){version, per_thread_stream}, needs);             \
        if (!refusal)                                                                              \
            driver_note_runtime_call(needs == NEEDS_CONTEXT, strcmp(#name, "cudaSetDevice") == 0); \
        return call_end(refusal ? refusal : (work), needs);                                        \
    }                                                                                              \
    EXPORT(v##version##_##name, name, version)

/* The assembler can give versions only to names that this file defines, so this one is a jump. */
#define DEFINE_DIRECT(name, version, per_thread_stream, function)                               \
    __attribute__((naked)) void v##version##_##name(void) { __asm__("jmp " #function "@PLT"); } \
    EXPORT(v##version##_##name, name, version)

#define CALL(name, versions, forms, needs, function, ...) \
    versions(forms, DEFINE, name, NEEDS_##needs, function(ARGUMENTS(__VA_ARGS__)), PARAMETERS(__VA_ARGS__))
#define DIRECT(name, versions, function) versions(PLAIN, DEFINE_DIRECT, name, function)
#define PROBE(name, versions, forms) versions(forms, DEFINE, name, NEEDS_NOTHING, cudaErrorNotSupported, void)
#define MISSING(name, versions, forms) versions(forms, DEFINE, name, NEEDS_DEVICE, unsupported(#name), void)
#include "api/cudart/calls.def"
#undef CALL
#undef DIRECT
#undef PROBE
#undef MISSING

static const struct {
    const char *name;
    int version;
    void *function;
} entry_points[] = {
#define AS_ENTRY_POINT(name, version, ...) {#name, version, v##version##_##name},
#define MISSING(name, versions, forms) versions(forms, AS_ENTRY_POINT, name, )
#define PROBE MISSING
#define CALL(name, versions, forms, ...) MISSING(name, versions, forms)
#define DIRECT(name, versions, function) MISSING(name, versions, PLAIN)
#include "api/cudart/calls.def"
};

void *entry_point_find(const char *name, int version)
{
    for (size_t i = 0; i < COUNT_OF(entry_points); i++)
        if (entry_points[i].version == version && strcmp(entry_points[i].name, name) == 0)
            return entry_points[i].function;
    return NULL;
}
