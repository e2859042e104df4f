#include "api/opencl/compiler/binary.h"

#include <elf.h>
#include <stdio.h>

#include "api/opencl/compiler/signatures.h"
#include "base/processor.h"

#define MARK "\n// heddle "
/* FORMAT rises when code from an earlier Heddle would no longer run. */
enum { FORMAT = 1, LONGEST_LAST_LINE = 96 };

static const char *const type_names[] = {"none", "object", "library", "executable"};

static Bytes last_line(Arena *arena, Binary binary, const char *processor)
{
    return bytes_of(arena_format(arena, MARK "format %d %s %s %s\n", FORMAT, type_names[binary.type],
                                 processor, bytes_digest(arena, &binary.code, 1)));
}

Bytes binary_pack(Arena *arena, Binary binary, const char *processor)
{
    return bytes_join(arena, (Bytes[]){binary.code, last_line(arena, binary, processor)}, 2);
}

static bool is_ptx(const char *processor) { return strcmp(processor, "ptx") == 0; }

/* What a binary without our last line is for, or NULL if it is not code. */
static const char *processor_of(Bytes code)
{
    if (code.size < sizeof(Elf64_Ehdr) || !starts_with(code.data, ELFMAG))
        return strstr(code.data, ".version") ? "ptx" : NULL;
    union {
        Elf32_Ehdr narrow;
        Elf64_Ehdr wide;
    } header;
    memcpy(&header, code.data, sizeof header);
    uint32_t flags =
        header.wide.e_ident[EI_CLASS] == ELFCLASS32 ? header.narrow.e_flags : header.wide.e_flags;
#define AS_CASE(id, name, machine) \
    case machine: return #name;
    switch (header.wide.e_machine == EM_AMDGPU ? flags & UINT8_MAX : 0) {
        PROCESSORS(AS_CASE)
        EVERGREEN_PROCESSORS(AS_CASE)
    default: return "another processor";
    }
}

static bool check_processor(const char *written_for, const char *processor, Error *error)
{
    return strcmp(written_for, processor) == 0 ||
           fail(error, ERROR_UNSUPPORTED, "it is for %s, but this GPU runs %s", written_for, processor);
}

static bool refuse_corrupt(const char *written_for, const char *processor, Error *error)
{
    return fail(error, ERROR_INVALID, "it is for %s but is corrupt; this GPU runs %s", written_for,
                processor);
}

static const char *find_last_line(Bytes packed)
{
    size_t tail = min_u64(packed.size, LONGEST_LAST_LINE);
    return memmem(packed.data + packed.size - tail, tail, MARK, strlen(MARK));
}

const char *binary_processor(Arena *arena, Bytes packed)
{
    const char *line = find_last_line(packed);
    char name[16];
    return line && sscanf(line, MARK "format %*s %*s %15s", name) == 1
               ? arena_string(arena, name, strlen(name))
               : processor_of(packed);
}

bool binary_unpack(Arena *arena, Bytes packed, const char *processor, Binary *binary, Error *error)
{
    const char *line = find_last_line(packed);
    size_t size = line ? (size_t)(line - packed.data) : packed.size;
    *binary = (Binary){BINARY_EXECUTABLE, bytes_copy(arena, packed.data, size)};
    if (!line) {
        const char *written_for = processor_of(binary->code);
        if (starts_with(packed.data, SIGNATURE_COMMENT))
            return refuse_corrupt("ptx", processor, error);
        if (!written_for)
            return fail(error, ERROR_INVALID, "it is corrupt, or not code for %s", processor);
        /* The loaders of AMD's objects know the names of more processors. */
        return (!is_ptx(written_for) && !is_ptx(processor)) || check_processor(written_for, processor, error);
    }
    char type[16] = "", written_for[16] = "no processor";
    int format = FORMAT;
    sscanf(line, MARK "format %4d %15s %15s", &format, type, written_for);
    if (format != FORMAT)
        return fail(error, ERROR_UNSUPPORTED,
                    "it has format %d, but this Heddle reads %d; build it from source", format, FORMAT);
    while (binary->type > BINARY_OBJECT && strcmp(type, type_names[binary->type]) != 0)
        binary->type--;
    if (strcmp(line, last_line(arena, *binary, written_for).data) != 0)
        return refuse_corrupt(written_for, processor, error);
    return check_processor(written_for, processor, error);
}
