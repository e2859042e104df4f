#include "isa/gcn/load/metadata.h"

#include <msgpack.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PARAMETER_BYTES = 1 << 20 };

static bool starts_with(msgpack_object text, const char *prefix)
{
    return text.type == MSGPACK_OBJECT_STR && text.via.str.size >= strlen(prefix) &&
           memcmp(text.via.str.ptr, prefix, strlen(prefix)) == 0;
}

static bool equals(msgpack_object text, const char *word)
{
    return starts_with(text, word) && text.via.str.size == strlen(word);
}

/* What is missing or of another type reads as nil, zero or empty. */
static msgpack_object member(msgpack_object map, const char *key)
{
    for (uint32_t index = 0; map.type == MSGPACK_OBJECT_MAP && index < map.via.map.size; index++)
        if (equals(map.via.map.ptr[index].key, key))
            return map.via.map.ptr[index].val;
    return (msgpack_object){.type = MSGPACK_OBJECT_NIL};
}

static uint32_t as_number(msgpack_object value)
{
    return value.type == MSGPACK_OBJECT_POSITIVE_INTEGER ? (uint32_t)min_u64(value.via.u64, UINT32_MAX) : 0;
}

static msgpack_object_array as_array(msgpack_object value)
{
    return value.type == MSGPACK_OBJECT_ARRAY ? value.via.array : (msgpack_object_array){0};
}

static const char *as_text(msgpack_object value, Arena *arena)
{
    return value.type == MSGPACK_OBJECT_STR ? arena_string(arena, value.via.str.ptr, value.via.str.size) : "";
}

static bool read_argument(KernelMetadata *kernel, msgpack_object argument, Error *error)
{
#define AS_HIDDEN_NAME(name) "hidden_" #name,
    static const char *const hidden_names[] = {HIDDEN_ARGUMENTS(AS_HIDDEN_NAME)};
    msgpack_object kind = member(argument, ".value_kind");
    Parameter place = {as_number(member(argument, ".offset")), as_number(member(argument, ".size"))};
    if ((uint64_t)place.offset + place.size > kernel->parameter_bytes)
        return fail(error, ERROR_INVALID, "an argument of %s lies outside its %u bytes of arguments",
                    kernel->name, kernel->parameter_bytes);
    if (!starts_with(kind, "hidden_"))
        kernel->parameters[kernel->parameter_count++] = place;
    for (size_t index = 0; index < HIDDEN_COUNT; index++)
        if (equals(kind, hidden_names[index]))
            kernel->hidden[index] = place;
    return true;
}

static bool read_kernel(Metadata *metadata, msgpack_object map, Arena *arena, Error *error)
{
    msgpack_object_array arguments = as_array(member(map, ".args"));
    msgpack_object_array required = as_array(member(map, ".reqd_workgroup_size"));
    KernelMetadata kernel = {
        .name = as_text(member(map, ".name"), arena),
        .descriptor_symbol = as_text(member(map, ".symbol"), arena),
        .parameters = arena_allocate(arena, arguments.size, sizeof(Parameter)),
        .parameter_bytes = as_number(member(map, ".kernarg_segment_size")),
        .max_threads = as_number(member(map, ".max_flat_workgroup_size")),
    };
    if (kernel.parameter_bytes > MAX_PARAMETER_BYTES)
        return fail(error, ERROR_INVALID, "%s claims %u bytes of arguments", kernel.name,
                    kernel.parameter_bytes);
    for (uint32_t axis = 0; axis < min_u64(required.size, 3); axis++)
        kernel.required_block[axis] = as_number(required.ptr[axis]);
    for (uint32_t index = 0; index < arguments.size; index++)
        if (!read_argument(&kernel, arguments.ptr[index], error))
            return false;
    LIST_PUSH(metadata->kernels, kernel);
    return true;
}

bool metadata_read(Metadata *metadata, const char *note, size_t size, Arena *arena, Error *error)
{
    msgpack_unpacked root;
    msgpack_unpacked_init(&root);
    bool good = (msgpack_unpack_next(&root, note, size, NULL) == MSGPACK_UNPACK_SUCCESS &&
                 member(root.data, "amdhsa.version").type == MSGPACK_OBJECT_ARRAY) ||
                fail(error, ERROR_INVALID, "its metadata is damaged");
    metadata->target = as_text(member(root.data, "amdhsa.target"), arena);
    msgpack_object_array kernels = as_array(member(root.data, "amdhsa.kernels"));
    msgpack_object_array formats = as_array(member(root.data, "amdhsa.printf"));
    for (uint32_t index = 0; good && index < kernels.size; index++)
        good = read_kernel(metadata, kernels.ptr[index], arena, error);
    for (uint32_t index = 0; good && index < formats.size; index++)
        LIST_PUSH(metadata->print_formats, as_text(formats.ptr[index], arena));
    msgpack_unpacked_destroy(&root);
    return good;
}

void metadata_free(Metadata *metadata)
{
    free(metadata->kernels.items);
    free(metadata->print_formats.items);
}
