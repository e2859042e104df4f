/* run_on_file SOURCE DATA GROUPS [TIMES]: runs the kernel `run` in groups of 64 on a buffer that DATA holds
 * before and after. */
#include "host.h"

static char *read_file(const char *path, size_t *size)
{
    FILE *file = fopen(path, "rb");
    CHECK(file && !fseek(file, 0, SEEK_END));
    *size = (size_t)ftell(file);
    rewind(file);
    char *bytes = calloc(*size + 1, 1);
    EQUAL(fread(bytes, 1, *size, file), *size);
    fclose(file);
    return bytes;
}

int main(int argc, char **argv)
{
    size_t size, local = 64, global = local * strtoul(argv[3], NULL, 0);
    open_device();
    cl_kernel kernel = CREATE(clCreateKernel, build_program(read_file(argv[1], &size), ""), "run");
    char *data = read_file(argv[2], &size);
    cl_mem buffer = create_buffer(size, data);
    SET_ARGUMENT(kernel, 0, buffer);
    for (unsigned long times = argc > 4 ? strtoul(argv[4], NULL, 0) : 1; times; times--)
        OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL));
    read_buffer(buffer, size, data);
    FILE *file = fopen(argv[2], "wb");
    CHECK(file && fwrite(data, 1, size, file) == size && !fclose(file));
    return 0;
}
