/* The CUDA runtime's state, and what its files share. Everything is guarded by the device's lock. */
#pragma once

#include <driver_types.h>
#include <vector_types.h>

#include "device/device.h"

typedef enum cudaMemcpyKind CopyKind;

/* From cuda_runtime_api.h, which is left out because its macros rename calls. */
typedef void (*cudaStreamCallback_t)(cudaStream_t stream, cudaError_t status, void *data);

#define CALL(name, versions, forms, needs, function, ...) cudaError_t function(__VA_ARGS__);
#define DIRECT(name, versions, function)
#define MISSING(name, versions, forms)
#define PROBE(name, versions, forms)
#include "api/cudart/calls.def"
#undef CALL
#undef DIRECT
#undef MISSING
#undef PROBE

/* Returns the error of a step that failed. */
#define TRY(step)                         \
    do {                                  \
        cudaError_t step_result = (step); \
        if (step_result != cudaSuccess)   \
            return step_result;           \
    } while (0)

/* What is the same on every GPU that CUDA 12 and 13 support. */
#define DEFAULT_SHARED_BYTES (48 * KIB) /* a block may have more only if its kernel opts in */
enum { MAX_GRID_X = INT32_MAX, MAX_GRID_YZ = 65535, MAX_BLOCK_Z = 64, MAX_PITCH = INT32_MAX };
enum { PITCH_ALIGNMENT = 512, GREATEST_PRIORITY = -5 };

enum { PCI_BUS = 1 };

/* calls.c */

extern Device *the_device;

/* Of the call that this thread is in. */
typedef struct {
    int version; /* 12 or 13 */
    bool per_thread_stream;
} Caller;
extern _Thread_local Caller caller;

typedef enum { NEEDS_NOTHING, NEEDS_DEVICE, NEEDS_CONTEXT } Needs;

/* These bracket a call, whose function runs only if the first succeeds. */
cudaError_t call_begin(Caller from, Needs needs);
cudaError_t call_end(cudaError_t result, Needs needs);

/* The lock alone. A thread that holds it may take it again. */
void runtime_lock(void);
void runtime_unlock(void);

/* Marks this thread as one that runs the program's callback, and nothing else. */
void callback_begin(void);

/* In the child of a fork, the parent's device and all that refers to it are out of bounds. So it is
 * when a callback exits the process, since the device is waiting for that callback. */
bool runtime_is_forked(void);

/* Names something that Heddle cannot do, once, and returns cudaErrorNotSupported. */
cudaError_t unsupported(const char *what);
void report_unsupported(const char *message); /* from outside any call */

cudaError_t api_get_last_error(void);
cudaError_t api_peek_at_last_error(void);

/* errors.c */

cudaError_t error_of_fault(FaultKind fault);
const char *api_error_name(cudaError_t error);
const char *api_error_string(cudaError_t error);

/* entry_points.c */

/* NULL if that version of the runtime has no such name. */
void *entry_point_find(const char *name, int version);

/* context.c */

cudaError_t check_device(int ordinal);
uint32_t context_stack_bytes(void);
uint64_t context_heap_bytes(void);
enum cudaFuncCache context_cache_config(void);
void *api_get_proc_address(void);

/* properties.c */

uint64_t max_block_shared_bytes(void);
uint64_t max_persisting_l2_bytes(void);
uint64_t max_access_window_bytes(void);

/* memory.c */

enum cudaMemoryType memory_type_of(Address address);
struct cudaChannelFormatDesc api_channel_description(int x, int y, int z, int w,
                                                     enum cudaChannelFormatKind kind);

/* managed.c and pools.c */

void managed_forget(Address start, uint64_t size); /* the hints about a range */
void pools_forget(void);

/* graphs.c and capture.c */

void graphs_forget(void);

/* These refuse a call during a capture, and invalidate the capture. The first goes by the capture's mode, and
 * is for calls that may wait or whose effect a graph would not repeat. */
cudaError_t check_unsafe_call(void);
cudaError_t check_no_capture(void);

/* batches.c */

/* A batch gives attributes to runs of its items, and says where each run starts. */
cudaError_t check_batch_runs(const void *attributes, const size_t *firsts, size_t run_count,
                             size_t item_count);

/* launches.c */

unsigned api_push_configuration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream);
cudaError_t api_pop_configuration(dim3 *grid, dim3 *block, size_t *shared_bytes, cudaStream_t *stream);

/* streams.c and events.c */

/* For work that cannot be captured, so it fails for a stream that is being. */
cudaError_t queue_of(cudaStream_t handle, Queue **queue);
int clamp_priority(int priority);
void streams_forget(void);
void events_forget(void);
