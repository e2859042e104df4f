#include "api/process.h"

#include <pthread.h>

static Device *device;
static bool left_to_parent;

/* Another thread may have held the lock, and the simulator's threads are gone. */
static void leave_to_parent(void)
{
    left_to_parent = left_to_parent || device_is_connected(device);
    device_hang_up(device);
    device = device_create();
}

static void create(void)
{
    device = device_create();
    pthread_atfork(NULL, NULL, leave_to_parent);
}

/* After the program's own destructors, which may still free memory. */
__attribute__((destructor)) static void abandon_memory(void)
{
    if (!device || !device_is_connected(device) || device_is_interrupted(device) ||
        !device_is_profiled_or_traced(device))
        return;
    device_lock(device);
    device_abandon_memory(device);
    device_unlock(device);
}

Device *device_of_process(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create);
    return device;
}

bool device_was_left_to_parent(void) { return left_to_parent; }

bool device_wants_source_lines(void) { return device_is_profiled_or_traced(device_of_process()); }
