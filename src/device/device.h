/* One vendor-neutral device: memory, modules, queues and the commands in them. The vendors' APIs are
 * translations to this.
 *
 * Commands only enqueue. The device runs, and its clock moves, inside the functions that wait or poll, so
 * simulated time follows the order of calls and never the host's clock.
 *
 * Hold the lock around every other call. A function that waits or enqueues may lend the lock to other
 * threads.
 */
#pragma once

#include "base/session.h"
#include "device/work.h"
#include "isa/evergreen/evergreen.h"
#include "isa/gcn/gcn.h"
#include "isa/ptx/ptx.h"

typedef struct Queue Queue;

/* The device as a whole. */

/* Costs next to nothing. Only the lock can be used until the device is connected. */
Device *device_create(void);

/* Learns the GPU and the limits from `heddle run`. Does nothing if already connected. */
bool device_connect(Device *device, Error *error);
bool device_is_connected(const Device *device);
bool device_is_profiled_or_traced(const Device *device);

/* For the child of a fork, which must not keep the run going. */
void device_hang_up(Device *device);

/* Whether a signal's handler has called, on a thread that was simulating. It holds the lock already, and must
 * leave the device alone. */
bool device_is_interrupted(const Device *device);

void device_lock(Device *device);
void device_unlock(Device *device);

const Config *device_config(const Device *device);

/* Tells the user, unless the same message has been given before. */
void device_report(Device *device, StopReason reason, const char *format, ...) PRINTF_LIKE(3, 4);

/* After a kernel's fault, and until a reset, commands complete without doing anything. */
FaultKind device_fault(const Device *device);

/* Finishes all work, then destroys every allocation, module and created queue, and clears the fault. Release
 * graphs and pools first. */
void device_reset(Device *device);

/* Memory. See address_space.h. */

Address device_allocate(Device *device, uint64_t size, RegionKind kind, unsigned flags);
bool device_register(Device *device, Address base, uint64_t size, unsigned flags);
const Region *device_region(const Device *device, Address address);
uint64_t device_free_bytes(const Device *device);

/* For --check: what an allocation is for, bytes of it that the caller has written itself, and that the
 * program will free no more. */
void device_describe(Device *device, AllocationKind kind, Address base, uint64_t size);
void device_note_written(Device *device, Address base, uint64_t size);
void device_abandon_memory(Device *device);

/* Says that the next kernel to be submitted is given this part of an allocation, and not the whole. */
void device_confine_next_launch(Device *device, Address base, uint64_t size);

/* Frees or unregisters a region, after finishing all work, which may be using it. */
void device_free(Device *device, Address base);

/* Whether the whole range is memory of the program's own. */
bool device_is_host_range(Address base, uint64_t size);

/* Says that any kernel may write memory that the program watches, though no parameter points at it. See
 * background.c. */
void device_expect_polling(Device *device);

/* Modules. */

Module *device_load_ptx(Device *device, const PtxText *texts, size_t count, Error *error);
Module *device_load_gcn(Device *device, const GcnImage *image, Error *error);
Module *device_load_evergreen(Device *device, const EvergreenImage *image, Error *error);
const Kernel *device_kernel(Device *device, Module *module, const char *symbol, Error *error);
void device_unload(Device *device, Module *module); /* finishes all work first */

/* Queues. Each runs its commands in order. */

typedef struct {
    uint64_t id;   /* 0 for the default queue, then in order of creation */
    bool blocking; /* its commands and the default queue's wait for each other */
} QueueInfo;

Queue *device_default_queue(Device *device);
Queue *device_create_queue(Device *device, bool blocking);
void device_destroy_queue(Device *device, Queue *queue); /* its commands still run */
QueueInfo device_queue_info(const Queue *queue);

/* Launches. */

typedef enum {
    FIT_OK,
    FIT_BAD_RANGE,     /* no kernel can have this grid or work-group */
    FIT_KERNEL_BOUNDS, /* the kernel declares another work-group size */
    FIT_NO_RESOURCES,  /* a core has too few registers or too little shared memory for one work-group */
    FIT_NO_MEMORY,     /* for its local memory or the heap */
    FIT_NOT_RESIDENT,  /* a cooperative launch has more work-groups than the GPU holds */
    FIT_BAD_CLUSTER,   /* its clusters do not suit the grid, the kernel or the GPU */
} LaunchFit;

/* How many of the launch's work-groups a core holds within the preferred carve-out, whatever the grid. */
uint32_t device_groups_per_core(const Device *device, const Launch *launch);

/* How many of the launch's clusters the GPU holds, whatever the grid. False if they do not suit the kernel.
 */
bool device_resident_clusters(const Device *device, const KernelWork *work, uint64_t *clusters);

/* Only a launch that fits may be submitted. Makes the heap if this is the first kernel to use it. */
LaunchFit device_prepare_launch(Device *device, const KernelWork *work);
bool device_has_heap(const Device *device);

/* Enqueuing. The caller has checked the ranges of a copy or a fill. */

void device_submit(Device *device, Queue *queue, const Work *work);

/* Memory outside every region is done with on return: a source is staged, and a destination is waited for.
 * With `wait`, the copy is always complete on return. */
void device_copy(Device *device, Queue *queue, Strided to, Strided from, Extent extent, bool wait);

/* A callback that belongs to no queue. */
void device_call_host_soon(Device *device, const HostWork *work);

/* Markers. See DeviceEvent. */

void device_release(Command *marker);
Cycle device_completion_time(const Command *marker);

/* Waiting. A poll that finds work unfinished runs the device for queue.poll_slice, and looks again. */

void device_wait(Device *device, Command *marker);
bool device_poll(Device *device, Command *marker);
void device_wait_queue(Device *device, Queue *queue);
bool device_poll_queue(Device *device, Queue *queue);
void device_finish(Device *device);
