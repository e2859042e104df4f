#include "api/cudart/fatbin.h"

#include <lz4.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#include "device/device.h"

enum { COMPRESSED_LZ4 = 0x2000, COMPRESSED_ZSTD = 0x8000, ONE_ARCHITECTURE = 0x100000 /* as sm_90a is */ };

typedef struct {
    uint32_t magic;
    uint16_t version, header_bytes;
    uint64_t entries_bytes;
} ContainerHeader;

typedef struct {
    uint16_t kind, version;
    uint32_t header_bytes;
    uint64_t payload_bytes;
    uint32_t compressed_bytes, unused_20[2], architecture, unused_32[2];
    uint64_t flags, unused_48, uncompressed_bytes;
} EntryHeader;

bool image_holds(const void *image, size_t size, uint64_t offset, uint64_t bytes)
{
    return offset <= size && bytes <= size - offset && device_is_host_range((Address)image + offset, bytes);
}

static bool corrupt(Error *error, const char *why)
{
    return fail(error, ERROR_INVALID, "its fat binary is corrupt: %s", why);
}

/* Lower is better. Code for one architecture alone is the best there, and the worst anywhere else. */
static uint64_t misfit_of(const EntryHeader *entry, unsigned wanted)
{
    bool is_specific = entry->flags & ONE_ARCHITECTURE;
    if (entry->architecture == wanted)
        return !is_specific;
    uint64_t tier = is_specific ? 3 : entry->architecture > wanted ? 2 : 1;
    return tier << 32 |
           (entry->architecture > wanted ? entry->architecture - wanted : wanted - entry->architecture);
}

static bool unpack(const EntryHeader *entry, const char *payload, Image *image, Error *error)
{
    bool compressed = entry->flags & (COMPRESSED_LZ4 | COMPRESSED_ZSTD);
    size_t size = compressed ? entry->uncompressed_bytes : entry->payload_bytes;
    if (compressed && entry->compressed_bytes > min_u64(entry->payload_bytes, MAX_IMAGE_BYTES))
        return corrupt(error, "an image has an impossible size");
    int most = entry->kind == IMAGE_PTX ? MAX_PTX_BYTES : MAX_IMAGE_BYTES;
    if (size > (size_t)most)
        return fail(error, ERROR_INVALID,
                    "its fat binary is corrupt or too large: an image has more than %d MiB", most >> 20);
    char *bytes = calloc(size + 1, 1); /* so that text ends in a NUL */
    if (!bytes)
        return fail(error, ERROR_INVALID, "the host has no room for an image of %zu bytes in its fat binary",
                    size);
    size_t unpacked = size;
    if (entry->flags & COMPRESSED_ZSTD)
        unpacked = ZSTD_decompress(bytes, size, payload, entry->compressed_bytes);
    else if (entry->flags & COMPRESSED_LZ4)
        unpacked = (size_t)LZ4_decompress_safe(payload, bytes, (int)entry->compressed_bytes, (int)size);
    else
        memcpy(bytes, payload, size);
    if (unpacked != size) {
        free(bytes);
        return corrupt(error, "an image cannot be decompressed");
    }
    *image = (Image){bytes, entry->kind == IMAGE_PTX ? strnlen(bytes, size) : size, entry->architecture};
    return true;
}

static bool read_header(const void *container, size_t size, ContainerHeader *header, Error *error)
{
    if (!image_holds(container, size, 0, sizeof *header))
        return corrupt(error, "its header is truncated or outside the program");
    memcpy(header, container, sizeof *header);
    if (header->magic != CONTAINER_MAGIC)
        return corrupt(error, "its magic number is wrong");
    return (header->header_bytes >= sizeof *header &&
            image_holds(container, size, header->header_bytes, header->entries_bytes)) ||
           corrupt(error, "it is truncated");
}

bool fatbin_size(const void *container, size_t size, size_t *bytes, Error *error)
{
    ContainerHeader header = {0};
    bool is_whole = read_header(container, size, &header, error);
    *bytes = header.header_bytes + header.entries_bytes;
    return is_whole;
}

bool fatbin_extract(const void *container, size_t size, ImageKind kind, unsigned architecture, Image *image,
                    Error *error)
{
    *image = (Image){0};
    ContainerHeader header = {0};
    if (!read_header(container, size, &header, error))
        return false;
    const char *next = (const char *)container + header.header_bytes;
    EntryHeader entry, best = {0};
    const char *best_payload = NULL;
    for (uint64_t left = header.entries_bytes; left > 0;) {
        if (left < sizeof entry)
            return corrupt(error, "an image's header is truncated");
        memcpy(&entry, next, sizeof entry);
        if (entry.header_bytes < sizeof entry || entry.header_bytes > left ||
            entry.payload_bytes > left - entry.header_bytes)
            return corrupt(error, "an image is truncated");
        if (entry.kind == kind &&
            (!best_payload || misfit_of(&entry, architecture) < misfit_of(&best, architecture))) {
            best = entry;
            best_payload = next + entry.header_bytes;
        }
        next += entry.header_bytes + entry.payload_bytes;
        left -= entry.header_bytes + entry.payload_bytes;
    }
    return !best_payload || unpack(&best, best_payload, image, error);
}
