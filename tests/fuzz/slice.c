/* usage: fuzz_slice TARGET COUNT FILE...
 *
 * Gives the target each file, and then COUNT mutants of them, the same on every run. Prints how many files
 * and how many mutants it accepted. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/cudart/device_code.h"
#include "mutate.h"
#include "targets.h"

enum { FIRST_FILE = 3, MOST_CHANGES = 4, ROOM_TO_GROW = 4096 };

static bool accepts_mutant(const FuzzTarget *target, const Input *files, size_t count, uint64_t *seed)
{
    const Input *original = &files[draw(seed, count)];
    Input mutant = {allocate(original->size + ROOM_TO_GROW, 1), original->size,
                    original->size + ROOM_TO_GROW};
    memcpy(mutant.bytes, original->bytes, mutant.size);
    for (size_t changes = 1 + draw(seed, MOST_CHANGES); changes; changes--)
        mutate(&mutant, draw(seed, 2) ? original : &files[draw(seed, count)], target->is_text, seed);
    mutant.bytes = reallocate(mutant.bytes, mutant.size, 1); /* so that a sanitizer knows where it ends */
    bool accepted = target->accepts(mutant.bytes, mutant.size);
    free(mutant.bytes);
    return accepted;
}

int main(int argc, char **argv)
{
    if (argc <= FIRST_FILE)
        return 2;
    const FuzzTarget *target = fuzz_start(argv[1]);
    size_t count = (size_t)argc - FIRST_FILE, accepted_files = 0, accepted_mutants = 0;
    Input *files = allocate(count, sizeof *files);
    for (size_t index = 0; index < count; index++) {
        Image file;
        Error error;
        if (!image_read(argv[FIRST_FILE + index], &file, &error)) {
            fprintf(stderr, "%s\n", error.message);
            exit(2);
        }
        files[index] = (Input){(uint8_t *)file.bytes, file.size, file.size};
        accepted_files += target->accepts(files[index].bytes, file.size);
    }
    uint64_t seed = 1;
    for (unsigned long left = strtoul(argv[2], NULL, 10); left; left--)
        accepted_mutants += accepts_mutant(target, files, count, &seed);
    printf("%zu %zu\n", accepted_files, accepted_mutants);
    for (size_t index = 0; index < count; index++)
        free(files[index].bytes);
    free(files);
    return 0;
}
