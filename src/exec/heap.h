/* The heap that kernels' malloc and free use. It outlives launches. Its books are kept apart from device
 * memory, so a kernel cannot damage them. */
#pragma once

#include "exec/address_space.h"

typedef struct Heap Heap;

/* NULL if the device has no room. */
Heap *heap_create(AddressSpace *space, uint64_t bytes);
void heap_destroy(Heap *heap);

/* 0 when the heap is full. */
Address heap_allocate(Heap *heap, uint64_t size);

/* Whether a block in use starts at `address`. Releasing any other address does nothing. */
bool heap_holds(const Heap *heap, Address address);
void heap_release(Heap *heap, Address address);
