/* Hints about managed memory. It has one copy, which never migrates, so they are only checked and remembered.
 */
#pragma once

#include "api/common/runtime.h"

typedef enum {
    READ_MOSTLY,
    PREFERRED,
    ACCESSED_BY_DEVICE,
    ACCESSED_BY_HOST,
    LAST_PREFETCH,
    COARSE_GRAIN
} Fact;

enum { UNSET = cudaInvalidDeviceId };

/* A value is an ordinal or UNSET, which is also what a range has whose pages disagree. */
cudaError_t remember(const void *pointer, size_t size, Fact fact, int value);
cudaError_t recall(const void *pointer, size_t size, Fact fact, int *value);

/* Each library answers for the attributes that only it has. */
cudaError_t own_range_attribute(int *answer, enum cudaMemRangeAttribute attribute, const void *pointer,
                                size_t size);
