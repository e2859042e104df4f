/* Copies and fills. Each books its path for the time that its bytes take, and moves them all at its end. */
#include <stdlib.h>
#include <string.h>

#include "device/internal.h"

#define MAX_STAGED_BYTES (64 * MIB)

typedef struct {
    Command command;
    Strided to, from; /* a fill has no source */
    Extent extent;
    uint8_t value;
    CopyPath path;
    void *staging;
} Transfer;

static uint64_t bytes_of(Extent extent) { return extent.row_bytes * extent.rows * extent.slices; }

static Address row_of(Strided side, Extent extent, uint64_t row)
{
    return side.base + row / extent.rows * side.slice_pitch + row % extent.rows * side.row_pitch;
}

static void copy_rows(Strided to, Strided from, Extent extent)
{
    for (uint64_t row = 0; row < extent.rows * extent.slices; row++)
        memmove(host_pointer(row_of(to, extent, row)), host_pointer(row_of(from, extent, row)),
                extent.row_bytes);
}

static void fill_rows(Strided to, uint8_t value, Extent extent)
{
    for (uint64_t row = 0; row < extent.rows * extent.slices; row++)
        memset(host_pointer(row_of(to, extent, row)), value, extent.row_bytes);
}

static bool is_on_device(const Device *device, Address address)
{
    const Region *region = device_region(device, address);
    return region && region->kind != REGION_PINNED && region->kind != REGION_REGISTERED;
}

static Cycle busy_cycles(const Config *config, const Transfer *transfer)
{
    uint64_t bytes = bytes_of(transfer->extent), bytes_per_microsecond = config->copy_bandwidth;
    if (transfer->path == PATH_IN_DEVICE) {
        bytes *= transfer->from.base ? 2 : 1; /* a copy crosses the bus twice */
        bytes_per_microsecond = config->dram_channels * config->dram_bus_width / 8 * config->dram_clock * 2;
    }
    return divide_up(bytes * config->core_clock, bytes_per_microsecond);
}

static void start_transfer(Device *device, Command *command)
{
    const Config *config = device_config(device);
    const Transfer *transfer = (Transfer *)command;
    Cycle *free_at = &device->path_free_at[transfer->path];
    *free_at = max_u64(*free_at, device->now) + busy_cycles(config, transfer);
    command_end_at(device, command, *free_at + ns_to_cycles(config, config->copy_latency));
}

static void move_bytes(Device *device, const Transfer *transfer)
{
    Extent extent = transfer->extent;
    if (transfer->from.base)
        copy_rows(transfer->to, transfer->from, extent);
    else
        fill_rows(transfer->to, transfer->value, extent);
    if (!is_on_device(device, transfer->to.base))
        return;
    Engine *engine = engine_of(device);
    for (uint64_t row = 0; row < extent.rows * extent.slices; row++)
        engine->note_write(engine, row_of(transfer->to, extent, row), extent.row_bytes);
}

static void complete_transfer(Device *device, Command *command)
{
    const Transfer *transfer = (Transfer *)command;
    if (!device->fault)
        move_bytes(device, transfer);
    if (transfer->staging)
        device->staged_bytes -= bytes_of(transfer->extent);
    free(transfer->staging);
}

static const CommandType transfer_type = {.start = start_transfer, .complete = complete_transfer};

static Transfer *create_transfer(Device *device, Strided to, Extent extent, bool from_device)
{
    run_until_room(device);
    Transfer *transfer = command_create(&transfer_type, sizeof *transfer);
    transfer->to = to;
    transfer->extent = extent;
    if (is_on_device(device, to.base))
        transfer->path = from_device ? PATH_IN_DEVICE : PATH_TO_DEVICE;
    else
        transfer->path = from_device ? PATH_TO_HOST : PATH_IN_HOST;
    return transfer;
}

/* Takes the source's bytes now, since the program may reuse it. Fails when too much is staged already. */
static bool stage(Device *device, Transfer *transfer)
{
    Extent extent = transfer->extent;
    if (device->staged_bytes + bytes_of(extent) > MAX_STAGED_BYTES)
        return false;
    device->staged_bytes += bytes_of(extent);
    transfer->staging = reallocate(NULL, bytes_of(extent), 1);
    Strided packed = {(Address)transfer->staging, extent.row_bytes, extent.row_bytes * extent.rows};
    copy_rows(packed, transfer->from, extent);
    transfer->from = packed;
    return true;
}

void device_copy(Device *device, Queue *queue, Strided to, Strided from, Extent extent, bool wait)
{
    Transfer *transfer = create_transfer(device, to, extent, is_on_device(device, from.base));
    transfer->from = from;
    wait = wait || !device_region(device, to.base) ||
           (!device_region(device, from.base) && !stage(device, transfer));
    command_enqueue(device, queue, &transfer->command);
    if (wait)
        device_wait(device, &transfer->command);
}

void device_fill(Device *device, Queue *queue, Strided to, uint8_t value, Extent extent)
{
    Transfer *transfer = create_transfer(device, to, extent, true);
    transfer->value = value;
    command_enqueue(device, queue, &transfer->command);
}
