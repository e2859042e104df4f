/* Makes the exported functions from the rows of calls.def. */
#include <string.h>

#include "api/common/runtime.h"
#include "api/parameters.h"

static inline bool is_per_thread(const char *name) { return strstr(name, "_spt") != NULL; }

static void name_missing(const char *name)
{
    cudaError_t refusal = call_begin((Caller){0}, NEEDS_DEVICE);
    call_end(refusal ? refusal : unsupported(name), NEEDS_DEVICE);
}

#define EXPORT(name, version) __asm__(".symver entry_" #name ", " #name "@@hip_" #version);

#define CALL(name, version, needs, function, ...)                                                            \
    hipError_t entry_##name(PARAMETERS(__VA_ARGS__))                                                         \
    {                                                                                                        \
        hipError_t refusal = call_begin((Caller){.per_thread_stream = is_per_thread(#name)}, NEEDS_##needs); \
        return call_end(refusal ? refusal : function(ARGUMENTS(__VA_ARGS__)), NEEDS_##needs);                \
    }                                                                                                        \
    EXPORT(name, version)

/* The assembler can give versions only to names that this file defines, so this one is a jump. */
#define DIRECT(name, version, function)                                                  \
    __attribute__((naked)) void entry_##name(void) { __asm__("jmp " #function "@PLT"); } \
    EXPORT(name, version)

#define MISSING_AS(name, version, type, result) \
    type entry_##name(void)                     \
    {                                           \
        name_missing(#name);                    \
        return result;                          \
    }                                           \
    EXPORT(name, version)

#define MISSING(name, version) MISSING_AS(name, version, hipError_t, hipErrorNotSupported)

/* hiprtc.h can be read only as C++. */
enum { HIPRTC_ERROR_INTERNAL_ERROR = 11 };

#include "api/hip/calls.def"
