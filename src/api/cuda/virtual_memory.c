/* Virtual memory management: ranges of addresses, pieces of memory, and mappings of the one to the other. The
 * host's own mappings do the work, so two mappings of one piece see the same bytes. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/common/handles.h"
#include "api/cuda/driver.h"
#include "device/mappings.h"

#define GRANULARITY (2 * MIB)
#define UNBACKED (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)

enum { NO_FILE = -1 };

typedef struct {
    void *handle, *bytes;
    uint64_t size;
    CUmemAllocationProp properties;
    Address charge; /* an untouched allocation, which counts it against the device's memory */
    int file;       /* that holds its bytes if it can be shared with other processes; otherwise NO_FILE */
    unsigned retains, mappings;
} Piece;

typedef struct {
    Address base;
    uint64_t size;
    Piece *piece; /* NULL for a reservation */
    unsigned access;
} Range;

typedef LIST(Range) Ranges; /* sorted by base */

static Handles pieces;
static Ranges reservations, mappings;

static Address end_of(const Range *range) { return range->base + range->size; }
static bool is_whole(uint64_t size) { return size > 0 && size % GRANULARITY == 0; }

static Range *overlap(const Ranges *ranges, Address base, uint64_t size)
{
    LIST_EACH(range, *ranges)
        if (range->base - base < size || base - range->base < range->size)
            return range;
    return NULL;
}

static void insert(Ranges *ranges, Range range)
{
    size_t at = ranges->count;
    for (LIST_PUSH(*ranges, range); at > 0 && ranges->items[at - 1].base > range.base; at--)
        ranges->items[at] = ranges->items[at - 1];
    ranges->items[at] = range;
}

static void erase(Ranges *ranges, Range *first, size_t count)
{
    for (ranges->count -= count; first < ranges->items + ranges->count; first++)
        first[0] = first[count];
}

static cudaError_t check_location(const CUmemLocation *location)
{
    if (!location || location->type == CU_MEM_LOCATION_TYPE_INVALID)
        return cudaErrorInvalidValue;
    if (location->type != CU_MEM_LOCATION_TYPE_DEVICE)
        return unsupported("virtual memory on the host");
    return check_device(location->id);
}

static cudaError_t check_properties(const CUmemAllocationProp *properties)
{
    if (!properties || properties->type != CU_MEM_ALLOCATION_TYPE_PINNED)
        return cudaErrorInvalidValue;
    return check_location(&properties->location);
}

cudaError_t driver_granularity(size_t *bytes, const CUmemAllocationProp *properties, unsigned option)
{
    TRY(check_properties(properties));
    return option <= CU_MEM_ALLOC_GRANULARITY_RECOMMENDED ? ANSWER(bytes, GRANULARITY)
                                                          : cudaErrorInvalidValue;
}

static bool is_free(Address base, uint64_t size)
{
    return base >= MAPPING_WINDOW_BASE && base < MAPPING_WINDOW_END && size <= MAPPING_WINDOW_END - base &&
           !overlap(&reservations, base, size);
}

cudaError_t driver_reserve(Address *base, size_t size, size_t alignment, Address wanted, uint64_t flags)
{
    if (!base || !is_whole(size) || count_bits(alignment) > 1 || wanted % GRANULARITY || flags)
        return cudaErrorInvalidValue;
    alignment = max_u64(alignment, GRANULARITY);
    Address at =
        wanted % alignment == 0 && is_free(wanted, size) ? wanted : round_up(MAPPING_WINDOW_BASE, alignment);
    LIST_EACH(taken, reservations)
        if (at < end_of(taken) && (at >= taken->base || size > taken->base - at))
            at = round_up(end_of(taken), alignment);
    if (!is_free(at, size) ||
        mmap(host_pointer(at), size, PROT_NONE, UNBACKED | MAP_FIXED_NOREPLACE, -1, 0) == MAP_FAILED)
        return cudaErrorMemoryAllocation;
    insert(&reservations, (Range){.base = at, .size = size});
    return ANSWER(base, at);
}

cudaError_t driver_unreserve(Address base, size_t size)
{
    Range *range = overlap(&reservations, base, 1);
    if (!range || range->base != base || range->size != size || overlap(&mappings, base, size))
        return cudaErrorInvalidValue;
    munmap(host_pointer(base), size);
    erase(&reservations, range, 1);
    return cudaSuccess;
}

/* Takes over the file. */
static cudaError_t add_piece(void **handle, uint64_t size, CUmemAllocationProp properties, int file)
{
    int flags = MAP_SHARED | MAP_NORESERVE | (file == NO_FILE ? MAP_ANONYMOUS : 0);
    void *bytes = size <= device_free_bytes(the_device)
                      ? mmap(NULL, size, PROT_READ | PROT_WRITE, flags, file, 0)
                      : MAP_FAILED;
    if (bytes == MAP_FAILED) {
        if (file != NO_FILE)
            close(file);
        return cudaErrorMemoryAllocation;
    }
    int can_compress = 0;
    driver_device_attribute(&can_compress, CU_DEVICE_ATTRIBUTE_GENERIC_COMPRESSION_SUPPORTED, 0);
    if (!can_compress) /* it is only a wish */
        properties.allocFlags.compressionType = CU_MEM_ALLOCATION_COMP_NONE;
    Piece *piece = allocate(1, sizeof *piece);
    Address charge = device_allocate(the_device, size, REGION_DEVICE, 0);
    *piece = (Piece){handle_create(&pieces, piece), bytes, size, properties, charge, file, .retains = 1};
    *handle = piece->handle;
    return cudaSuccess;
}

static cudaError_t check_sharing(unsigned type)
{
    return type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR
               ? cudaSuccess
               : unsupported("sharing memory other than by a file descriptor");
}

cudaError_t driver_memory_create(void **handle, size_t size, const CUmemAllocationProp *properties,
                                 uint64_t flags)
{
    TRY(check_properties(properties));
    if (!handle || !is_whole(size) || flags)
        return cudaErrorInvalidValue;
    if (properties->allocFlags.usage)
        return unsupported("memory for a sparse array");
    if (!properties->requestedHandleTypes)
        return add_piece(handle, size, *properties, NO_FILE);
    TRY(check_sharing(properties->requestedHandleTypes));
    int file = memfd_create("heddle", MFD_CLOEXEC);
    if (file < 0)
        return cudaErrorOperatingSystem;
    if (ftruncate(file, (off_t)size) != 0) {
        close(file);
        return cudaErrorMemoryAllocation;
    }
    return add_piece(handle, size, *properties, file);
}

cudaError_t driver_memory_import(void **handle, int file, unsigned type)
{
    TRY(check_sharing(type));
    struct stat status;
    if (!handle || fstat(file, &status) != 0 || !is_whole((uint64_t)status.st_size))
        return cudaErrorInvalidValue;
    CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                      .requestedHandleTypes = type,
                                      .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE}};
    int own = fcntl(file, F_DUPFD_CLOEXEC, 0);
    return own < 0 ? cudaErrorOperatingSystem : add_piece(handle, (uint64_t)status.st_size, properties, own);
}

static cudaError_t piece_of(void *handle, Piece **piece)
{
    *piece = handle_find(&pieces, handle);
    return *piece ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t driver_memory_export(int *file, void *handle, unsigned type, uint64_t flags)
{
    Piece *piece;
    TRY(piece_of(handle, &piece));
    TRY(check_sharing(type));
    if (!file || flags || piece->file == NO_FILE)
        return cudaErrorInvalidValue;
    *file = dup(piece->file);
    return *file < 0 ? cudaErrorOperatingSystem : cudaSuccess;
}

static void free_if_unused(Piece *piece)
{
    if (piece->retains > 0 || piece->mappings > 0)
        return;
    handle_destroy(&pieces, piece->handle);
    munmap(piece->bytes, piece->size);
    if (piece->file != NO_FILE)
        close(piece->file);
    if (piece->charge)
        device_hide(the_device, piece->charge);
    free(piece);
}

cudaError_t driver_memory_release(void *handle)
{
    Piece *piece;
    TRY(piece_of(handle, &piece));
    if (piece->retains == 0)
        return cudaErrorInvalidValue;
    piece->retains--;
    free_if_unused(piece);
    return cudaSuccess;
}

cudaError_t driver_memory_retain(void **handle, Address address)
{
    const Range *mapping = overlap(&mappings, address, 1);
    if (!handle || !mapping)
        return cudaErrorInvalidValue;
    mapping->piece->retains++;
    return ANSWER(handle, mapping->piece->handle);
}

cudaError_t driver_memory_properties(CUmemAllocationProp *properties, void *handle)
{
    Piece *piece;
    TRY(piece_of(handle, &piece));
    return ANSWER(properties, piece->properties);
}

cudaError_t driver_map(Address base, size_t size, size_t offset, void *handle, uint64_t flags)
{
    Piece *piece;
    TRY(piece_of(handle, &piece));
    const Range *reservation = overlap(&reservations, base, 1);
    if (!reservation || !is_whole(size) || base % GRANULARITY || size > end_of(reservation) - base ||
        size > piece->size || offset || flags || overlap(&mappings, base, size))
        return cudaErrorInvalidValue;
    /* An old size of 0 asks for a second mapping of the same pages. */
    if (mremap(piece->bytes, 0, size, MREMAP_MAYMOVE | MREMAP_FIXED, host_pointer(base)) == MAP_FAILED)
        return cudaErrorMemoryAllocation;
    piece->mappings++;
    insert(&mappings, (Range){base, size, piece, CU_MEM_ACCESS_FLAGS_PROT_NONE});
    return cudaSuccess;
}

/* Accessible mappings that touch are one region, so that a copy may span them. */
static void expose_all(void)
{
    Address base = 0;
    LIST_EACH(mapping, mappings) {
        if (!mapping->access)
            continue;
        base = base ? base : mapping->base;
        const Range *next = mapping + 1;
        if (next == mappings.items + mappings.count || !next->access || next->base != end_of(mapping)) {
            device_expose(the_device, base, end_of(mapping) - base);
            base = 0;
        }
    }
}

static void hide_all(void)
{
    LIST_EACH(mapping, mappings)
        if (device_region(the_device, mapping->base))
            device_hide(the_device, mapping->base);
}

/* The range must be exactly some mappings with no gaps between them. */
static cudaError_t mappings_in(Address base, uint64_t size, Range **first, size_t *count)
{
    *first = overlap(&mappings, base, 1);
    *count = 0;
    Address end = base;
    for (Range *next = *first;
         next && next < mappings.items + mappings.count && next->base == end && end - base < size; next++) {
        end = end_of(next);
        ++*count;
    }
    return *count > 0 && end - base == size ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t driver_unmap(Address base, size_t size)
{
    device_finish(the_device);
    Range *first;
    size_t count;
    TRY(mappings_in(base, size, &first, &count));
    if (mmap(host_pointer(base), size, PROT_NONE, UNBACKED | MAP_FIXED, -1, 0) == MAP_FAILED)
        return cudaErrorMemoryAllocation;
    hide_all();
    for (Range *mapping = first; mapping < first + count; mapping++) {
        mapping->piece->mappings--;
        free_if_unused(mapping->piece);
    }
    erase(&mappings, first, count);
    expose_all();
    return cudaSuccess;
}

cudaError_t driver_set_access(Address base, size_t size, const CUmemAccessDesc *access, size_t access_count)
{
    if (!access || access_count == 0)
        return cudaErrorInvalidValue;
    for (size_t i = 0; i < access_count; i++) {
        TRY(check_location(&access[i].location));
        if (access[i].flags > CU_MEM_ACCESS_FLAGS_PROT_READ &&
            access[i].flags != CU_MEM_ACCESS_FLAGS_PROT_READWRITE)
            return cudaErrorInvalidValue;
    }
    unsigned flags = access[access_count - 1].flags;
    if (flags == CU_MEM_ACCESS_FLAGS_PROT_NONE)
        device_finish(the_device);
    Range *first;
    size_t count;
    TRY(mappings_in(base, size, &first, &count));
    hide_all();
    for (size_t i = 0; i < count; i++)
        first[i].access = flags;
    expose_all();
    return cudaSuccess;
}

cudaError_t driver_get_access(unsigned long long *flags, const CUmemLocation *location, Address address)
{
    TRY(check_location(location));
    const Range *mapping = overlap(&mappings, address, 1);
    return mapping ? ANSWER(flags, mapping->access) : cudaErrorInvalidValue;
}

void virtual_memory_restore(void)
{
    LIST_EACH(slot, pieces.slots) {
        Piece *piece = slot->object;
        if (piece)
            piece->charge = device_allocate(the_device, piece->size, REGION_DEVICE, 0);
    }
    expose_all();
}
