/* Device memory. It is host memory, mapped lazily at fixed addresses, so a device pointer is a host pointer
 * and is the same on every run. Kernels may touch only the regions listed here. */
#pragma once

#include "exec/allocation.h"

typedef enum {
    REGION_DEVICE,
    REGION_MODULE, /* a module's variables */
    REGION_MANAGED,
    REGION_PINNED,     /* host memory that the runtime allocated */
    REGION_REGISTERED, /* the program's own memory, at an address that differs between runs */
    REGION_MAPPED,     /* device memory that an API has placed in the mapping window */
} RegionKind;

typedef struct {
    Address base;
    uint64_t size;      /* as asked for */
    uint64_t reach;     /* kernels may touch this much: as on a card, an allocation is padded */
    Address model_base; /* what indexes the caches; equal to `base` unless registered or checked */
    RegionKind kind;
    unsigned flags;  /* the API's own */
    uint64_t serial; /* tells it from earlier regions at the same address */
    bool is_quarantined;
} Region;

typedef struct AddressSpace AddressSpace;
struct Tool;

/* Modelled addresses that hold no data, apart from each other and from every region. */
#define MODEL_CODE_BASE ((Address)0x100000000000)
#define MODEL_LOCAL_BASE ((Address)0x400000000000)

/* Addresses left to an API that maps memory itself. */
#define MAPPING_WINDOW_BASE ((Address)0x300000000000)
#define MAPPING_WINDOW_END MODEL_LOCAL_BASE

/* A GPU whose pointers have 32 bits sees the 4 GiB from here on. */
#ifdef __SANITIZE_THREAD__
#define NARROW_WINDOW_BASE ((Address)0x1000000000) /* it leaves the program little else */
#else
#define NARROW_WINDOW_BASE ((Address)0x200000000000)
#endif

AddressSpace *address_space_create(uint64_t device_bytes);
void address_space_destroy(AddressSpace *space);

/* Keeps all of an empty space's regions in the narrow window, and away from its start so that a null pointer
 * faults. The program's own memory is not there, so it cannot be registered. */
void address_space_narrow(AddressSpace *space);

/* Has an empty space tell the tools of its regions, put a red zone after each, and keep the addresses of
 * freed ones in quarantine. If `is_timed`, modelled addresses stay what they would have been. */
void address_space_check(AddressSpace *space, struct Tool *tools, bool is_timed);
bool address_space_is_checked(const AddressSpace *space);

/* Tells those tools what a region, or a part of one, is for. Until then it is the runtime's own. */
void address_space_describe(const AddressSpace *space, Allocation allocation);

/* What a kernel calls this address. */
uint64_t address_space_pointer(const AddressSpace *space, Address address);

/* Returns zeroed memory aligned to at least 512 bytes, or 0 when there is no room. */
Address address_space_allocate(AddressSpace *space, uint64_t size, RegionKind kind, unsigned flags);

/* Fails if the range overlaps a region. */
bool address_space_register(AddressSpace *space, Address base, uint64_t size, unsigned flags);

/* Lets kernels touch a range of the mapping window that overlaps no region. The caller provides the memory.
 */
void address_space_expose(AddressSpace *space, Address base, uint64_t size);

/* Frees, unregisters or hides the region that starts at `base`. */
void address_space_release(AddressSpace *space, Address base);

/* The region whose reach holds `address`, or NULL. Valid until the next change; threads may look up at once.
 */
const Region *address_space_find(const AddressSpace *space, Address address);

/* From a modelled address of memory that is not registered, to the real one. */
Address address_space_behind_model(const AddressSpace *space, Address modelled);

/* A modelled address for `size` bytes of code, aligned to a line. */
Address address_space_place_code(AddressSpace *space, uint64_t size);

uint64_t address_space_free_bytes(const AddressSpace *space);

static inline void *host_pointer(Address address)
{
    return (void *)(uintptr_t)address;
} // NOLINT(performance-no-int-to-ptr)
