/* What libFuzzer calls. The variable FUZZER names the target. */
#include <stdlib.h>
#include <string.h>

#include "mutate.h"
#include "targets.h"

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t capacity);

static const FuzzTarget *target;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    target = fuzz_start(getenv("FUZZER") ?: "");
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    target->accepts(bytes, size);
    return 0;
}

/* libFuzzer's own changes use the dictionary, and the values that the parser compared. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned first_seed)
{
    uint64_t seed = first_seed;
    if (draw(&seed, 2) || !size)
        return LLVMFuzzerMutate(bytes, size, capacity);
    Input input = {bytes, size, capacity};
    mutate(&input, &input, target->is_text, &seed);
    return input.size;
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *bytes, size_t size, const uint8_t *donor, size_t donor_size,
                                 uint8_t *out, size_t capacity, unsigned first_seed)
{
    uint64_t seed = first_seed;
    Input input = {out, min_u64(size, capacity), capacity};
    memcpy(out, bytes, input.size);
    mutate(&input, &(Input){(uint8_t *)donor, donor_size, donor_size}, target->is_text, &seed);
    return input.size;
}
