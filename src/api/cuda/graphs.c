#include "api/cuda/graphs.h"

#include <string.h>

#include "api/cuda/textures.h"

cudaError_t translate_kernel(const CUDA_KERNEL_NODE_PARAMS *from, struct cudaKernelNodeParams *to)
{
    if (!from)
        return cudaErrorInvalidValue;
    *to = (struct cudaKernelNodeParams){
        .func = from->func ? (void *)from->func : (void *)from->kern,
        .gridDim = {from->gridDimX, from->gridDimY, from->gridDimZ},
        .blockDim = {from->blockDimX, from->blockDimY, from->blockDimZ},
        .sharedMemBytes = from->sharedMemBytes,
        .kernelParams = from->kernelParams,
        .extra = from->extra,
    };
    return cudaSuccess;
}

/* The other kinds of node are laid out alike. */
cudaError_t translate_node(const CUgraphNodeParams *from, struct cudaGraphNodeParams *to)
{
    _Static_assert(sizeof *from == sizeof *to, "the APIs share this layout");
    if (!from)
        return cudaErrorInvalidValue;
    memcpy(to, from, sizeof *to);
    if (from->type != CU_GRAPH_NODE_TYPE_KERNEL && from->type != CU_GRAPH_NODE_TYPE_MEMCPY)
        return cudaSuccess;
    memset(to->reserved1, 0, sizeof to->reserved1);
    if (from->type == CU_GRAPH_NODE_TYPE_MEMCPY)
        return translate_copy(&from->memcpy.copyParams, &to->memcpy.copyParams);
    return translate_kernel((const CUDA_KERNEL_NODE_PARAMS *)&from->kernel,
                            (struct cudaKernelNodeParams *)&to->kernel);
}

cudaError_t return_outputs(const struct cudaGraphNodeParams *from, CUgraphNodeParams *to)
{
    if (to->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC)
        to->alloc.dptr = (Address)from->alloc.dptr;
    if (to->type == CU_GRAPH_NODE_TYPE_CONDITIONAL)
        to->conditional.phGraph_out = from->conditional.phGraph_out;
    return cudaSuccess;
}

cudaError_t driver_kernel_node(cudaGraphNode_t node, CUDA_KERNEL_NODE_PARAMS *parameters)
{
    struct cudaKernelNodeParams p;
    TRY(api_get_kernel_node(node, &p));
    CUDA_KERNEL_NODE_PARAMS answer = {p.func,         p.gridDim.x,  p.gridDim.y,  p.gridDim.z,
                                      p.blockDim.x,   p.blockDim.y, p.blockDim.z, p.sharedMemBytes,
                                      p.kernelParams, NULL,         p.func,       current_context()};
    return ANSWER(parameters, answer);
}

static CUmemorytype type_of(const void *pointer)
{
    enum cudaMemoryType type = memory_type_of((Address)pointer);
    return type == cudaMemoryTypeDevice || type == cudaMemoryTypeManaged ? CU_MEMORYTYPE_DEVICE
                                                                         : CU_MEMORYTYPE_HOST;
}

cudaError_t driver_copy_node(cudaGraphNode_t node, CUDA_MEMCPY3D *parameters)
{
    struct cudaMemcpy3DParms p;
    TRY(api_get_copy_node(node, &p));
    size_t element_bytes = 1;
    if (p.srcArray || p.dstArray)
        TRY(array_element_bytes((CUarray)(p.srcArray ? p.srcArray : p.dstArray), &element_bytes));
#define SIDE(side)                                                                                   \
    .side##XInBytes = p.side##Pos.x * (p.side##Array ? element_bytes : 1), .side##Y = p.side##Pos.y, \
    .side##Z = p.side##Pos.z,                                                                        \
    .side##MemoryType = p.side##Array ? CU_MEMORYTYPE_ARRAY : type_of(p.side##Ptr.ptr),              \
    .side##Host = p.side##Ptr.ptr, .side##Device = (Address)p.side##Ptr.ptr,                         \
    .side##Array = (CUarray)p.side##Array, .side##Pitch = p.side##Ptr.pitch,                         \
    .side##Height = p.side##Ptr.ysize
    CUDA_MEMCPY3D answer = {SIDE(src), SIDE(dst), .WidthInBytes = p.extent.width * element_bytes,
                            .Height = p.extent.height, .Depth = p.extent.depth};
    return ANSWER(parameters, answer);
}
