/* The calls about graphs that HIP 5.2 has in the shape of CUDA 11's. */
#include "api/common/graphs.h"

hipError_t own_instantiate_with_flags(hipGraphExec_t *handle, hipGraph_t source, unsigned long long flags)
{
    return flags & ~hipGraphInstantiateFlagAutoFreeOnLaunch ? hipErrorInvalidValue
                                                            : create_exec(handle, source, flags);
}

hipError_t own_instantiate(hipGraphExec_t *handle, hipGraph_t source, hipGraphNode_t *error_node, char *log,
                           size_t log_bytes)
{
    if (error_node)
        *error_node = NULL;
    if (log && log_bytes > 0)
        log[0] = '\0';
    return create_exec(handle, source, 0);
}

hipError_t own_exec_update(hipGraphExec_t handle, hipGraph_t source, hipGraphNode_t *error_node,
                           hipGraphExecUpdateResult *result)
{
    if (!error_node || !result)
        return hipErrorInvalidValue;
    cudaGraphExecUpdateResultInfo info;
    hipError_t error = api_exec_update(handle, source, &info);
    *error_node = info.errorNode;
    *result = info.result;
    return error;
}
