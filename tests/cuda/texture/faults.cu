// Uses a texture or a surface wrongly, as its argument says, and prints the error. Only for the simulator.
#include "../runtime/check.h"

#include <string>

__global__ void look_up(cudaTextureObject_t texture, float *out) { *out = tex2D<float>(texture, 1, 1); }
__global__ void store(cudaSurfaceObject_t surface, int x) { surf2Dwrite(1.0f, surface, x, 0); }
__global__ void overwrite(cudaTextureObject_t texture) { ((int *)texture)[3] = 1 << 30; }

// Each warp reads a block of 8 by 4 floats.
__global__ void read_blocks(cudaTextureObject_t texture, float *out)
{
    if (tex2D<float>(texture, 8 * blockIdx.x + threadIdx.x, 4 * blockIdx.y + threadIdx.y) > 0)
        *out = 1;
}

int main(int argc, char **argv)
{
    std::string mistake = argc > 1 ? argv[1] : "";
    cudaChannelFormatDesc description = cudaCreateChannelDesc<float>();
    cudaResourceDesc resource = {cudaResourceTypeArray};
    cudaTextureDesc sampling = {};
    cudaTextureObject_t texture;
    cudaSurfaceObject_t surface;
    float *out = device_zeros<float>(1);
    OK(cudaMallocArray(&resource.res.array.array, &description, 64, 64, cudaArraySurfaceLoadStore));
    OK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    OK(cudaCreateSurfaceObject(&surface, &resource));

    if (mistake == "destroyed")
        OK(cudaDestroyTextureObject(texture));
    if (mistake == "freed" || mistake == "freed_surface")
        OK(cudaFreeArray(resource.res.array.array));
    if (mistake == "overwritten")
        overwrite<<<1, 1>>>(texture);

    if (mistake == "none")
        read_blocks<<<dim3(8, 16), dim3(8, 4)>>>(texture, out);
    else if (mistake == "outside" || mistake == "misaligned" || mistake == "freed_surface")
        store<<<1, 1>>>(surface, mistake == "outside" ? 256 : mistake == "misaligned" ? 2 : 0);
    else
        look_up<<<1, 1>>>(mistake == "null" ? 0 : mistake == "surface" ? surface : texture, out);
    std::puts(cudaGetErrorName(cudaDeviceSynchronize()));
    return failures;
}
