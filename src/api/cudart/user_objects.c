/* The program's own objects, which graphs and their launches keep alive. */
#include <stdlib.h>

#include "api/common/graphs.h"
#include "api/common/handles.h"

typedef struct {
    Resource resource;
    uint64_t program_references; /* those that no graph holds */
    cudaUserObject_t handle;
    HostWork destructor;
} UserObject;

static Handles objects;

static void call_destructor(const HostWork *work, FaultKind fault)
{
    callback_begin();
    ((cudaHostFn_t)work->function)(work->data);
}

static void destroy_object(Device *device, Resource *resource)
{
    UserObject *object = (UserObject *)resource;
    handle_destroy(&objects, object->handle);
    device_call_host_soon(device, &object->destructor);
    free(object);
}

static bool is_valid_count(unsigned count) { return count > 0 && count <= INT32_MAX; }

static cudaError_t object_of(cudaUserObject_t handle, unsigned count, UserObject **object)
{
    *object = handle_find(&objects, handle);
    return *object && is_valid_count(count) ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t api_object_create(cudaUserObject_t *handle, void *data, cudaHostFn_t destructor, unsigned count,
                              unsigned flags)
{
    if (!handle || !destructor || !is_valid_count(count) || flags != cudaUserObjectNoDestructorSync)
        return cudaErrorInvalidValue;
    UserObject *object = allocate(1, sizeof *object);
    *handle = handle_create(&objects, object);
    *object =
        (UserObject){{count, destroy_object}, count, *handle, {call_destructor, destructor, data, NULL}};
    return cudaSuccess;
}

cudaError_t api_object_retain(cudaUserObject_t handle, unsigned count)
{
    UserObject *object;
    TRY(object_of(handle, count, &object));
    object->program_references += count;
    resource_retain(&object->resource, count);
    return cudaSuccess;
}

cudaError_t api_object_release(cudaUserObject_t handle, unsigned count)
{
    UserObject *object;
    TRY(object_of(handle, count, &object));
    if (count > object->program_references)
        return cudaErrorInvalidValue;
    object->program_references -= count;
    resource_release(the_device, &object->resource, count);
    return cudaSuccess;
}

cudaError_t api_graph_retain_object(cudaGraph_t graph_handle, cudaUserObject_t handle, unsigned count,
                                    unsigned flags)
{
    Graph *graph;
    UserObject *object;
    TRY(graph_of(graph_handle, &graph));
    TRY(object_of(handle, count, &object));
    bool move = flags == cudaGraphUserObjectMove;
    if (move ? count > object->program_references : flags != 0)
        return cudaErrorInvalidValue;
    device_graph_hold(the_device, graph, &object->resource, count);
    return move ? api_object_release(handle, count) : cudaSuccess;
}

cudaError_t api_graph_release_object(cudaGraph_t graph_handle, cudaUserObject_t handle, unsigned count)
{
    Graph *graph;
    UserObject *object;
    TRY(graph_of(graph_handle, &graph));
    TRY(object_of(handle, count, &object));
    return device_graph_hold(the_device, graph, &object->resource, -(int64_t)count) ? cudaSuccess
                                                                                    : cudaErrorInvalidValue;
}
