/* The runtime that CUDA and HIP share: its state, guarded by the device's lock, and what its files use of
 * each other.
 *
 * HIP is CUDA's runtime API under other names. So this folder is written once, in CUDA's, and is compiled
 * into each library with that library's dialect.h. The dialect gives the types, the constants in which the
 * two differ, and, from its table of calls, the declarations of the api_* functions. */
#pragma once

#include DIALECT

/* Returns the error of a step that failed. */
#define TRY(step)                         \
    do {                                  \
        cudaError_t step_result = (step); \
        if (step_result != cudaSuccess)   \
            return step_result;           \
    } while (0)

/* Stores a call's result, unless the program gave no place for it. */
#define ANSWER(where, value) ((where) ? (*(where) = (value), cudaSuccess) : cudaErrorInvalidValue)

/* Does the second step if the first succeeds. */
#define THEN(first, second) ((first) ?: (second))

enum { PCI_BUS = 1 };

/* calls.c */

extern Device *the_device;

/* Of the call that this thread is in. */
typedef struct {
    int version; /* of CUDA: 12 or 13 */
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

/* context.c */

cudaError_t check_device(int ordinal);
enum cudaFuncCache context_cache_config(void);
uint64_t max_block_shared_bytes(void);

/* memory.c */

enum cudaMemoryType memory_type_of(Address address);
cudaError_t address_range(Address *base, size_t *size, Address address);
struct cudaChannelFormatDesc api_channel_description(int x, int y, int z, int w,
                                                     enum cudaChannelFormatKind kind);

/* managed.c and pools.c */

void managed_forget(Address start, uint64_t size); /* the hints about a range */
void pools_forget(void);

/* graphs.c and capture.c */

void graphs_forget(void);
void graphs_forget_kernel(const Kernel *kernel); /* whose module has been unloaded */

/* These refuse a call during a capture, and invalidate the capture. The first goes by the capture's mode, and
 * is for calls that may wait or whose effect a graph would not repeat. */
cudaError_t check_unsafe_call(void);
cudaError_t check_no_capture(void);

/* launches.c */

unsigned api_push_configuration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream);
cudaError_t api_pop_configuration(dim3 *grid, dim3 *block, size_t *shared_bytes, cudaStream_t *stream);

/* streams.c and events.c */

/* For work that cannot be captured, so it fails for a stream that is being. */
cudaError_t queue_of(cudaStream_t handle, Queue **queue);
int clamp_priority(int priority);
void streams_forget(void);
void events_forget(void);

/* What each library provides. */

uint32_t limit_of_stack(void);
uint64_t limit_of_heap(void);
void limits_reset(void);

/* The device has destroyed its allocations and modules. */
void note_reset(void);

/* cudaMemcpy3D, when either side or both is an array. With a `description`, the work goes there. */
cudaError_t copy_3d_with_arrays(const struct cudaMemcpy3DParms *parameters, cudaStream_t stream,
                                bool blocking, Work *description);
