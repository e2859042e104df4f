/* The parameters of graphs' nodes, where the driver's differ from the runtime's. */
#pragma once

#include "api/cuda/driver.h"

/* Evaluates `call` with `translated` pointing at the runtime's form of the parameters. */
#define WITH_TRANSLATED(type, translation, call) \
    ({                                           \
        struct type translated[1];               \
        THEN(translation, call);                 \
    })
#define WITH_KERNEL(parameters, call) \
    WITH_TRANSLATED(cudaKernelNodeParams, translate_kernel(parameters, translated), call)
#define WITH_COPY(parameters, call) \
    WITH_TRANSLATED(cudaMemcpy3DParms, translate_copy(parameters, translated), call)
#define WITH_NODE(parameters, call)                                              \
    WITH_TRANSLATED(cudaGraphNodeParams, translate_node(parameters, translated), \
                    THEN(call, return_outputs(translated, parameters)))

cudaError_t translate_kernel(const CUDA_KERNEL_NODE_PARAMS *from, struct cudaKernelNodeParams *to);
cudaError_t translate_node(const CUgraphNodeParams *from, struct cudaGraphNodeParams *to);
cudaError_t return_outputs(const struct cudaGraphNodeParams *from, CUgraphNodeParams *to);
cudaError_t driver_kernel_node(cudaGraphNode_t node, CUDA_KERNEL_NODE_PARAMS *parameters);
cudaError_t driver_copy_node(cudaGraphNode_t node, CUDA_MEMCPY3D *parameters);
