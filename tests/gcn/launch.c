/* Launches kernels of a code object one after another, each with a zeroed buffer as its only argument:
 *
 *     launch CODE_OBJECT [KERNEL GROUPS THREADS]...
 *
 * A `&` before a kernel's name gives it a stream of its own. At the end it prints the buffer's first words.
 */
#include <hip/hip_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>

enum { BUFFER_BYTES = 64 << 20, PRINTED_WORDS = 4 };

static void check(hipError_t result)
{
    if (result != hipSuccess) {
        fprintf(stderr, "launch: %s\n", hipGetErrorName(result));
        exit(1);
    }
}

int main(int count, char **words)
{
    hipModule_t module;
    void *buffer, *arguments[] = {&buffer};
    unsigned first[PRINTED_WORDS] = {0};
    check(hipModuleLoad(&module, words[1]));
    check(hipMalloc(&buffer, BUFFER_BYTES));
    for (char **launch = words + 2; launch + 3 <= words + count; launch += 3) {
        hipFunction_t kernel;
        hipStream_t stream = NULL;
        if (*launch[0] == '&')
            check(hipStreamCreate(&stream));
        check(hipModuleGetFunction(&kernel, module, launch[0] + (stream != NULL)));
        check(hipModuleLaunchKernel(kernel, (unsigned)strtoul(launch[1], NULL, 10), 1, 1,
                                    (unsigned)strtoul(launch[2], NULL, 10), 1, 1, 0, stream, arguments,
                                    NULL));
    }
    check(hipMemcpy(first, buffer, sizeof first, hipMemcpyDeviceToHost));
    for (int index = 0; index < PRINTED_WORDS; index++)
        printf("%u\n", first[index]);
    return 0;
}
