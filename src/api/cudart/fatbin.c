#include "api/cudart/fatbin.h"

#include <gelf.h>
#include <lz4.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#include "device/device.h"

#define CONTAINER_MAGIC 0xba55ed50u
#define MAX_IMAGE_BYTES (1 * GIB)

enum { COMPRESSED_LZ4 = 0x2000, COMPRESSED_ZSTD = 0x8000 };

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

static bool corrupt(Error *error, const char *why)
{
    return fail(error, ERROR_INVALID, "its fat binary is corrupt: %s", why);
}

static bool is_better(unsigned candidate, unsigned best, unsigned wanted)
{
    return best > wanted ? candidate < best : candidate > best && candidate <= wanted;
}

static bool unpack(const EntryHeader *entry, const char *payload, Image *image, Error *error)
{
    bool compressed = entry->flags & (COMPRESSED_LZ4 | COMPRESSED_ZSTD);
    size_t size = compressed ? entry->uncompressed_bytes : entry->payload_bytes;
    if (size > MAX_IMAGE_BYTES || (compressed && entry->compressed_bytes > entry->payload_bytes))
        return corrupt(error, "an image has an impossible size");
    char *bytes = allocate(size, 1);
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

bool fatbin_extract(const void *container, ImageKind kind, unsigned architecture, Image *image, Error *error)
{
    *image = (Image){0};
    ContainerHeader header;
    if (!device_is_host_range((Address)container, sizeof header))
        return corrupt(error, "its header is outside the program");
    memcpy(&header, container, sizeof header);
    if (header.magic != CONTAINER_MAGIC)
        return corrupt(error, "its magic number is wrong");
    const char *next = (const char *)container + header.header_bytes;
    if (!device_is_host_range((Address)next, header.entries_bytes))
        return corrupt(error, "it is truncated");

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
            (!best_payload || is_better(entry.architecture, best.architecture, architecture))) {
            best = entry;
            best_payload = next + entry.header_bytes;
        }
        next += entry.header_bytes + entry.payload_bytes;
        left -= entry.header_bytes + entry.payload_bytes;
    }
    return !best_payload || unpack(&best, best_payload, image, error);
}

/* The section .nv.info is a list of these. A sized one is followed by `value` bytes. */
typedef struct {
    uint8_t format, attribute;
    uint16_t value;
} InfoHeader;

typedef struct {
    uint32_t symbol, registers;
} RegisterCount;

enum { INFO_SIZED = 4, INFO_REGISTER_COUNT = 0x2f };

static Elf_Data *section_data(Elf *elf, const char *name, GElf_Shdr *header)
{
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) && gelf_getshdr(section, header);) {
        const char *found = elf_strptr(elf, names, header->sh_name);
        if (found && strcmp(found, name) == 0)
            return elf_getdata(section, NULL);
    }
    return NULL;
}

static uint32_t find_registers(Elf *elf, const char *wanted)
{
    GElf_Shdr info_header, symbols_header;
    Elf_Data *info = section_data(elf, ".nv.info", &info_header);
    Elf_Data *symbols = section_data(elf, ".symtab", &symbols_header);
    if (!info || !info->d_buf || !symbols)
        return 0;
    InfoHeader header;
    RegisterCount count;
    for (size_t at = 0; at + sizeof header + sizeof count <= info->d_size;) {
        memcpy(&header, (char *)info->d_buf + at, sizeof header);
        memcpy(&count, (char *)info->d_buf + at + sizeof header, sizeof count);
        at += sizeof header + (header.format == INFO_SIZED ? header.value : 0);
        GElf_Sym symbol;
        if (header.attribute != INFO_REGISTER_COUNT || !gelf_getsym(symbols, (int)count.symbol, &symbol))
            continue;
        const char *name = elf_strptr(elf, symbols_header.sh_link, symbol.st_name);
        if (name && strcmp(name, wanted) == 0)
            return count.registers;
    }
    return 0;
}

uint32_t cubin_registers(const Image *cubin, const char *symbol)
{
    if (!cubin->bytes)
        return 0;
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory(cubin->bytes, cubin->size);
    uint32_t registers = find_registers(elf, symbol);
    elf_end(elf);
    return registers;
}
