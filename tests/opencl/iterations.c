/* iterations COUNT: launches that update memory in place, by stores, atomics and bytes, so a trial that is
 * not undone shows. The host checks the results, and prints the last launch's time in nanoseconds. */
#include "host.h"

enum { ITEMS = 2048, BINS = 16, HEAVY_EVERY = 29 };

static const char SOURCE[] =
    "kernel void stir(global uint *words, global const uint *noise, int rounds) {\n"
    "    uint word = words[get_global_id(0)] + noise[get_global_id(0)];\n"
    "    for (int i = 0; i < rounds; i++) word = word * word + 3;\n"
    "    words[get_global_id(0)] = word;\n"
    "}\n"
    "kernel void tally(global uint *words, global uint *bins, global uchar *bytes) {\n"
    "    uint id = get_global_id(0);\n"
    "    if (id % 64 == 0) atomic_add(&bins[id / 64 % 16], words[id]);\n"
    "    bytes[id * 5 % 2048] += 1;\n"
    "}\n";

int main(int argc, char **argv)
{
    static uint32_t words[ITEMS], noise[ITEMS], bins[BINS], got[ITEMS];
    static uint8_t bytes[ITEMS];
    for (uint32_t item = 0; item < ITEMS; item++)
        noise[item] = item * 2654435761U;
    open_device();
    cl_program program = build_program(SOURCE, "");
    cl_kernel stir = CREATE(clCreateKernel, program, "stir"),
              tally = CREATE(clCreateKernel, program, "tally");
    cl_mem word_buffer = create_buffer(sizeof words, words),
           noise_buffer = create_buffer(sizeof noise, noise), bin_buffer = create_buffer(sizeof bins, bins),
           byte_buffer = create_buffer(sizeof bytes, bytes);
    SET_ARGUMENT(stir, 0, word_buffer);
    SET_ARGUMENT(stir, 1, noise_buffer);
    SET_ARGUMENT(tally, 0, word_buffer);
    SET_ARGUMENT(tally, 1, bin_buffer);
    SET_ARGUMENT(tally, 2, byte_buffer);

    int count = (int)strtol(argv[1], NULL, 10);
    size_t items = ITEMS, group = 64;
    cl_event last = NULL;
    for (int step = 0; step < count; step++) {
        int rounds = step % HEAVY_EVERY == HEAVY_EVERY - 1 ? 60 : 2;
        SET_ARGUMENT(stir, 2, rounds);
        OK(clEnqueueNDRangeKernel(queue, stir, 1, NULL, &items, &group, 0, NULL, NULL));
        OK(clEnqueueNDRangeKernel(queue, tally, 1, NULL, &items, &group, 0, NULL,
                                  step == count - 1 ? &last : NULL));
        for (size_t item = 0; item < ITEMS; item++) {
            words[item] += noise[item];
            for (int i = 0; i < rounds; i++)
                words[item] = words[item] * words[item] + 3;
            bins[item / 64 % BINS] += item % 64 == 0 ? words[item] : 0;
            bytes[item]++;
        }
    }
    read_buffer(word_buffer, sizeof words, got);
    CHECK(memcmp(got, words, sizeof words) == 0);
    read_buffer(bin_buffer, sizeof bins, got);
    CHECK(memcmp(got, bins, sizeof bins) == 0);
    read_buffer(byte_buffer, sizeof bytes, got);
    CHECK(memcmp(got, bytes, sizeof bytes) == 0);
    cl_ulong start = INFO(cl_ulong, clGetEventProfilingInfo, last, CL_PROFILING_COMMAND_START);
    printf("%llu\n",
           (unsigned long long)(INFO(cl_ulong, clGetEventProfilingInfo, last, CL_PROFILING_COMMAND_END) -
                                start));
    return 0;
}
