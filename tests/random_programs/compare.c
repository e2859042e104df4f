/* compare SOURCE LIBRARY OPTIONS FIRST GROUPSxSIZE...: runs each kernel of SOURCE from the FIRST on the
 * device, and its namesake in LIBRARY on the host, over each range. Prints a line for each kernel. A group
 * shrinks to what the device can hold. Work-items on the host are coroutines, which take turns between
 * barriers. */
#include <dlfcn.h>
#include <sys/time.h>
#include <ucontext.h>

#include "../opencl/host.h"

#include "layout.h"

enum { OUT_WORDS = MAX_ITEMS * OWN_WORDS + SHARED_WORDS, STACK_BYTES = 1 << 16, ARGUMENT = 0x2b5c91e7 };
enum { POCL_SECONDS = 10 }; /* of processor time, to compile and run one kernel */

typedef void HostKernel(const uint32_t *in, uint32_t *out, uint32_t argument);

uint32_t group_id, group_size, item_id;

static _Alignas(16) uint32_t in[IN_WORDS], wanted[OUT_WORDS], got[OUT_WORDS];
static HostKernel *host_kernel;
static ucontext_t scheduler, items[MAX_GROUP];
static uint32_t unfinished;

void barrier(int flags) { swapcontext(&items[item_id], &scheduler); }

static void run_item(void)
{
    host_kernel(in, wanted, ARGUMENT);
    unfinished--;
}

static void run_group_on_host(void)
{
    static char stacks[MAX_GROUP][STACK_BYTES];
    for (item_id = 0; item_id < group_size; item_id++) {
        ucontext_t *item = &items[item_id];
        getcontext(item);
        item->uc_stack = (stack_t){.ss_sp = stacks[item_id], .ss_size = STACK_BYTES};
        item->uc_link = &scheduler;
        makecontext(item, run_item, 0);
    }
    for (unfinished = group_size; unfinished;)
        for (item_id = 0; item_id < group_size; item_id++)
            swapcontext(&scheduler, &items[item_id]);
}

/* A quarter of the words are at the edges of some type's range. */
static void fill(uint32_t *words, size_t count, uint64_t state)
{
    static const uint32_t edges[] = {0, 1, 2, 0xffffffff, 0x80000000, 0x7fffffff, 0x8000, 0xff};
    for (size_t i = 0; i < count; i++) {
        state = state * 6364136223846793005 + 1442695040888963407;
        words[i] = state >> 24 & 3 ? (uint32_t)(state >> 32) : edges[state >> 61];
    }
}

static bool agrees(cl_kernel kernel, const char *range)
{
    char *cross;
    size_t groups = strtoul(range, &cross, 10), size = strtoul(cross + 1, NULL, 10);
    CHECK(size <= MAX_GROUP && groups * size <= MAX_ITEMS);
    size_t most = INFO(size_t, clGetKernelWorkGroupInfo, kernel, device, CL_KERNEL_WORK_GROUP_SIZE);
    size = size < most ? size : most;

    fill(in, IN_WORDS, size);
    fill(wanted, OUT_WORDS, ~size);
    cl_mem input = create_buffer(sizeof in, in), output = create_buffer(sizeof wanted, wanted);
    SET_ARGUMENT(kernel, 0, input);
    SET_ARGUMENT(kernel, 1, output);
    SET_ARGUMENT(kernel, 2, (uint32_t){ARGUMENT});
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){groups * size}, &size, 0, NULL, NULL));
    read_buffer(output, sizeof got, got);
    OK(clReleaseMemObject(input));
    OK(clReleaseMemObject(output));

    group_size = (uint32_t)size;
    for (group_id = 0; group_id < groups; group_id++)
        run_group_on_host();
    for (int i = 0; i < OUT_WORDS; i++) {
        if (got[i] != wanted[i]) {
            printf("wrong: in groups of %zu, word %d of item %d is %#x, not %#x\n", size, i % OWN_WORDS,
                   i / OWN_WORDS, got[i], wanted[i]);
            return false;
        }
    }
    return true;
}

int main(int argc, char **argv)
{
    char *source = NULL;
    FILE *file = fopen(argv[1], "r");
    CHECK(file && getdelim(&source, &(size_t){0}, '\0', file) > 0);
    void *library = dlopen(argv[2], RTLD_NOW);
    CHECK(library);

    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL)); /* PoCL's is no GPU */
    context = CREATE(clCreateContext, NULL, 1, &device, NULL, NULL);
    queue = CREATE(clCreateCommandQueue, context, device, 0);
    setbuf(stdout, NULL); /* so that a kernel that crashes is named */

    cl_kernel kernels[256];
    cl_uint count;
    OK(clCreateKernelsInProgram(build_program(source, argv[3]), COUNT_OF(kernels), kernels, &count));
    for (size_t i = strtoul(argv[4], NULL, 10); i < count; i++) {
        char name[128];
        OK(clGetKernelInfo(kernels[i], CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL));
        host_kernel = (HostKernel *)dlsym(library, name);
        printf("%s ", name);
        /* PoCL makes endless loops of some kernels. Heddle has limits of its own. */
        if (INFO(cl_device_type, clGetDeviceInfo, device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU)
            setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = POCL_SECONDS}, NULL);
        bool is_right = true;
        for (int range = 5; range < argc && is_right; range++)
            is_right = agrees(kernels[i], argv[range]);
        if (is_right)
            puts("right");
    }
    return 0;
}
