// Presses on the texture unit, the heap, sleeping and asynchronous copies, a kernel each. Needs -arch=sm_80.
#include "../check.h"

#include <string>

// Two sweeps over 64 KiB, or over 48 lines far apart.
__global__ void sample(cudaTextureObject_t texture, int count, int stride, int *out)
{
    int sum = 0;
    for (int i = 0; i < 2 * count; i += blockDim.x)
        sum += tex1Dfetch<int>(texture, (i + threadIdx.x + (sum & 1)) % count * stride);
    *out = sum;
}

__global__ void call_system(int *in, int **out)
{
    __shared__ int word;
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4; cp.async.wait_all;" ::"r"(
                     unsigned(__cvta_generic_to_shared(&word))),
                 "l"(in)
                 : "memory");
    __nanosleep(100);
    *out = static_cast<int *>(malloc(word + 4));
}

int main(int argc, char **argv)
{
    std::string what = argc > 1 ? argv[1] : "";
    DeviceArray<int> words(1 << 20), sum(1);
    DeviceArray<int *> block(1);
    cudaResourceDesc resource = {cudaResourceTypeLinear};
    resource.res.linear = {words, cudaCreateChannelDesc<int>(), 4 << 20};
    cudaTextureDesc sampler = {};
    cudaTextureObject_t texture;
    CHECK_CALL(cudaCreateTextureObject(&texture, &resource, &sampler, nullptr));
    if (what == "sparse")
        sample<<<1, 16>>>(texture, 48, 17 * 1024, sum);
    else
        sample<<<1, 1024>>>(texture, 16384, 1, sum);
    if (what == "system")
        call_system<<<1, 1>>>(words, block);
    CHECK_EQUAL(sum.read()[0], 0);
    return verdict();
}
