// Blocks from a kernel's malloc, small and large, outlive their launch.
#include "check.h"

__global__ void allocates(int **blocks)
{
    int count = threadIdx.x % 4 == 0 ? 5000 : 10 * threadIdx.x;
    int *block = blocks[threadIdx.x] = (int *)malloc(count * sizeof(int));
    block[0] = block[count - 1] = threadIdx.x;
}

__global__ void frees(int **blocks, int *sum)
{
    atomicAdd(sum, blocks[threadIdx.x][0]);
    free(blocks[threadIdx.x]);
}

int main()
{
    int **blocks = device_zeros<int *>(100), *sum = device_zeros<int>(1);
    for (int round = 0; round < 2; round++) {
        allocates<<<1, 100>>>(blocks);
        frees<<<1, 100>>>(blocks, sum);
    }
    EQUAL(read_device(sum), 2 * 4950);
    return verdict();
}
