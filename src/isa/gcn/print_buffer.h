/* OpenCL's printf. A kernel appends records to a buffer, and they are printed when it is over. */
#pragma once

#include "exec/address_space.h"
#include "isa/gcn/load/metadata.h"

Address print_buffer_open(AddressSpace *memory);
void print_buffer_close(AddressSpace *memory, Address address, const Metadata *metadata);
