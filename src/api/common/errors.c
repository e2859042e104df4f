/* Error codes and their words. */
#include "api/common/runtime.h"

typedef struct {
    int code;
    const char *name, *description;
} ErrorWords;

static const ErrorWords *words_of(cudaError_t error)
{
    static const ErrorWords unknown = {-1, "unrecognized error code", NULL};
    static const ErrorWords known[] = {
#define ERROR(code, name, description) {code, #name, description},
#include ERROR_TABLE
    };
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i].code == (int)error)
            return &known[i];
    return &unknown;
}

const char *api_error_name(cudaError_t error) { return words_of(error)->name; }

const char *api_error_string(cudaError_t error)
{
    const ErrorWords *words = words_of(error);
    return words->description ? words->description : words->name;
}

cudaError_t error_of_fault(FaultKind fault)
{
    switch (fault) {
    case FAULT_NONE: return cudaSuccess;
    case FAULT_ILLEGAL_ADDRESS: return cudaErrorIllegalAddress;
    case FAULT_MISALIGNED_ADDRESS: return cudaErrorMisalignedAddress;
    case FAULT_ADDRESS_SPACE: return cudaErrorInvalidAddressSpace;
    case FAULT_ILLEGAL_INSTRUCTION: return cudaErrorIllegalInstruction;
    case FAULT_INVALID_PC: return cudaErrorInvalidPc;
    case FAULT_STACK_OVERFLOW: return cudaErrorIllegalAddress; /* a card runs off the end of local memory */
    case FAULT_ASSERT: return cudaErrorAssert;
    case FAULT_TRAP: return cudaErrorLaunchFailure;
    }
    return cudaErrorUnknown;
}
