/* Serves a program that waits for the device by watching memory, without any call. A background run moves the
 * clock at a point that depends on the host's speed, so it is put off unless the work looks watched. */
#include <unistd.h>

#include "device/internal.h"

enum { TICKS_PER_SECOND = 4, WATCHED_SECONDS = 1, UNWATCHED_SECONDS = 30 };

bool is_host_visible(const Device *device, Address address)
{
    const Region *region = device_region(device, address);
    return region && region->kind != REGION_DEVICE && region->kind != REGION_MODULE;
}

static bool is_finished_or_called(Device *device, const void *calls)
{
    return device->incomplete == 0 || device->calls != *(const uint64_t *)calls;
}

static bool is_unwatched_or_called(Device *device, const void *calls)
{
    return device->watched == 0 || is_finished_or_called(device, calls);
}

static void *run_when_idle(void *argument)
{
    Device *device = argument;
    uint64_t calls = 0;
    for (unsigned quiet_ticks = 0;; usleep(1000000 / TICKS_PER_SECOND)) {
        if (pthread_mutex_trylock(&device->lock) != 0) {
            quiet_ticks = 0;
            continue;
        }
        bool quiet = device->calls == calls && device->waiting_threads == 0;
        quiet_ticks = quiet ? quiet_ticks + 1 : 0;
        calls = device->calls;
        if (quiet_ticks >= UNWATCHED_SECONDS * TICKS_PER_SECOND)
            run_until(device, is_finished_or_called, &calls, NEVER);
        else if (quiet_ticks >= WATCHED_SECONDS * TICKS_PER_SECOND)
            run_until(device, is_unwatched_or_called, &calls, NEVER);
        device_unlock(device);
    }
    return NULL;
}

void run_in_background_when_idle(Device *device)
{
    if (device->has_background_thread)
        return;
    device->has_background_thread = true;
    pthread_detach(start_thread(run_when_idle, device));
}

void device_expect_polling(Device *device) { device->kernels_are_watched = true; }
