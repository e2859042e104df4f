/* What a code object's note says of its kernels. */
#pragma once

#include "base/arena.h"
#include "exec/kernel.h"

/* The arguments that the system provides. Others of their kind stay zero. */
// clang-format off
#define HIDDEN_ARGUMENTS(X) \
    X(block_count_x) X(block_count_y) X(block_count_z) X(group_size_x) X(group_size_y) X(group_size_z) \
    X(remainder_x) X(remainder_y) X(remainder_z) X(global_offset_x) X(global_offset_y) X(global_offset_z) \
    X(grid_dims) X(dynamic_lds_size) X(private_base) X(shared_base) X(queue_ptr) \
    X(printf_buffer) X(hostcall_buffer)
// clang-format on

#define AS_HIDDEN(name) HIDDEN_##name,
typedef enum { HIDDEN_ARGUMENTS(AS_HIDDEN) HIDDEN_COUNT } HiddenArgument;

typedef struct {
    const char *name, *descriptor_symbol;
    Parameter *parameters;
    uint32_t parameter_count, parameter_bytes;
    Parameter hidden[HIDDEN_COUNT]; /* of size 0 if the kernel has none */
    uint32_t max_threads, required_block[3];
} KernelMetadata;

typedef struct {
    const char *target; /* NULL until a note is read */
    LIST(KernelMetadata) kernels;
    LIST(const char *) print_formats; /* each is "id:count:size:...:format" */
} Metadata;

/* Adds what a note of MessagePack holds. */
bool metadata_read(Metadata *metadata, const char *note, size_t size, Arena *arena, Error *error);
void metadata_free(Metadata *metadata);
