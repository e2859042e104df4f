#include "isa/evergreen/object.h"

#include <gelf.h>
#include <stdlib.h>
#include <string.h>

#include "base/input_limits.h"
#include "isa/elf_file.h"

enum { ABSOLUTE_32 = 6, MAX_ARGUMENT_BYTES = 1 << 16 };

/* The values that a driver writes to the GPU's registers to start a function. */
typedef struct {
    uint32_t resources_register, gprs : 8, stack_entries : 8, : 16;
    uint32_t unused[2];
    uint32_t shared_register, shared_words;
} FunctionConfig;

typedef struct {
    Object *object;
    Elf *elf;
    Arena *arena;
    Error *error;
    size_t section_count;
    uint32_t *places; /* by section: where it is in the image, or UINT32_MAX */
    Elf_Data *symbols, *configs, *kernels;
    size_t names; /* the section of the symbols' */
    LIST(uint32_t) pointers;
} Reader;

static bool damaged(Reader *reader, const char *part)
{
    return fail(reader->error, ERROR_INVALID, "its %s is cut short or damaged", part);
}

static bool too_large(Error *error)
{
    return fail(error, ERROR_INVALID, "it is damaged, or larger than %d MiB", MAX_EVERGREEN_BYTES >> 20);
}

static bool read_header(Reader *reader)
{
    GElf_Ehdr header;
    if (!gelf_getehdr(reader->elf, &header) || elf_getshdrnum(reader->elf, &reader->section_count))
        return fail(reader->error, ERROR_INVALID, "it is not an ELF file");
    if (header.e_ident[EI_CLASS] != ELFCLASS32 || header.e_ident[EI_DATA] != ELFDATA2LSB ||
        header.e_machine != EM_AMDGPU || header.e_type != ET_REL)
        return fail(reader->error, ERROR_INVALID, "it is not an object for the target r600");
#define AS_MATCH(id, name, machine) header.e_flags == (machine) ? #name:
    reader->object->processor = EVERGREEN_PROCESSORS(AS_MATCH) "another processor of the target r600";
    return true;
}

static Elf_Data *section_data(const Reader *reader, size_t index, GElf_Shdr *header)
{
    Elf_Scn *section = elf_getscn(reader->elf, index);
    return gelf_getshdr(section, header) ? elf_getdata(section, NULL) : NULL;
}

static bool place_sections(Reader *reader)
{
    Object *object = reader->object;
    size_t section_names;
    if (elf_getshdrstrndx(reader->elf, &section_names))
        return damaged(reader, "table of sections");
    reader->places = arena_allocate(reader->arena, reader->section_count + 1, sizeof *reader->places);
    reader->places[0] = UINT32_MAX;
    for (size_t index = 1; index < reader->section_count; index++) {
        GElf_Shdr header;
        Elf_Data *data = section_data(reader, index, &header);
        const char *name = data ? elf_strptr(reader->elf, section_names, header.sh_name) : NULL;
        if (!name)
            return damaged(reader, "table of sections");
        if (object->size + data->d_size > MAX_EVERGREEN_BYTES)
            return too_large(reader->error);
        reader->places[index] = header.sh_flags & SHF_ALLOC ? object->size : UINT32_MAX;
        if (header.sh_flags & SHF_ALLOC)
            object->size += (uint32_t)round_up(data->d_size, OBJECT_ALIGNMENT);
        if (header.sh_type == SHT_SYMTAB) {
            reader->symbols = data;
            reader->names = header.sh_link;
        } else if (data->d_buf && strcmp(name, ".AMDGPU.config") == 0) {
            reader->configs = data;
        } else if (strcmp(name, EVERGREEN_KERNELS_SECTION) == 0) {
            reader->kernels = data;
        }
    }
    object->bytes = arena_allocate(reader->arena, object->size, 1);
    for (size_t index = 1; index < reader->section_count; index++) {
        GElf_Shdr header;
        Elf_Data *data = section_data(reader, index, &header);
        if (reader->places[index] != UINT32_MAX && data->d_buf)
            memcpy(object->bytes + reader->places[index], data->d_buf, data->d_size);
    }
    if (!reader->symbols)
        return damaged(reader, "table of symbols");
    return reader->symbols->d_size / sizeof(Elf32_Sym) <= MAX_EVERGREEN_SYMBOLS ||
           fail(reader->error, ERROR_UNSUPPORTED, "it has more than %d symbols", MAX_EVERGREEN_SYMBOLS);
}

/* Where `size` bytes at an offset in a section are in the image, or UINT32_MAX. */
static uint32_t place_of(const Reader *reader, size_t section, uint64_t offset, uint64_t size)
{
    GElf_Shdr header;
    bool is_inside = section < reader->section_count && reader->places[section] != UINT32_MAX &&
                     offset + size <= section_data(reader, section, &header)->d_size;
    return is_inside ? reader->places[section] + (uint32_t)offset : UINT32_MAX;
}

static bool relocate(Reader *reader, size_t section, Elf_Data *entries)
{
    GElf_Rel entry;
    for (int index = 0; gelf_getrel(entries, index, &entry); index++) {
        GElf_Sym symbol;
        uint32_t place = place_of(reader, section, entry.r_offset, sizeof(uint32_t));
        if (place == UINT32_MAX || !gelf_getsym(reader->symbols, (int)GELF_R_SYM(entry.r_info), &symbol))
            return damaged(reader, "table of relocations");
        uint32_t target = place_of(reader, symbol.st_shndx, symbol.st_value, 0), value;
        if (target == UINT32_MAX)
            return fail(reader->error, ERROR_INVALID, "it uses %s, which it does not define",
                        elf_strptr(reader->elf, reader->names, symbol.st_name) ?: "a symbol");
        if (GELF_R_TYPE(entry.r_info) != ABSOLUTE_32)
            return fail(reader->error, ERROR_UNSUPPORTED, "it has a relocation of type %u",
                        (unsigned)GELF_R_TYPE(entry.r_info));
        memcpy(&value, reader->object->bytes + place, sizeof value);
        memcpy(reader->object->bytes + place, &(uint32_t){value + target}, sizeof value);
        LIST_PUSH(reader->pointers, place);
    }
    return true;
}

static bool relocate_sections(Reader *reader)
{
    for (size_t index = 1; index < reader->section_count; index++) {
        GElf_Shdr header;
        Elf_Data *entries = section_data(reader, index, &header);
        if (header.sh_type == SHT_REL && place_of(reader, header.sh_info, 0, 0) != UINT32_MAX &&
            !relocate(reader, header.sh_info, entries))
            return false;
    }
    Object *object = reader->object;
    object->pointer_count = reader->pointers.count;
    object->pointers =
        arena_copy(reader->arena, reader->pointers.items, object->pointer_count, sizeof(uint32_t));
    return true;
}

static bool next_function(const Reader *reader, int *index, GElf_Sym *symbol)
{
    while (gelf_getsym(reader->symbols, (*index)++, symbol))
        if (GELF_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF)
            return true;
    return false;
}

/* Functions have their records in the order of their code. One function can have several names. */
static size_t count_functions_before(const Reader *reader, uint64_t offset)
{
    enum { FUNCTION_ALIGNMENT = 256 };
    bool *starts = allocate(offset / FUNCTION_ALIGNMENT + 1, sizeof *starts);
    size_t count = 0;
    GElf_Sym symbol;
    for (int index = 0; next_function(reader, &index, &symbol);) {
        if (symbol.st_value < offset && !starts[symbol.st_value / FUNCTION_ALIGNMENT]) {
            starts[symbol.st_value / FUNCTION_ALIGNMENT] = true;
            count++;
        }
    }
    free(starts);
    return count;
}

static bool find_code(Reader *reader, KernelImage *kernel)
{
    GElf_Sym symbol;
    int index = 0;
    do {
        if (!next_function(reader, &index, &symbol))
            return fail(reader->error, ERROR_INVALID, "it has no code for its kernel %s", kernel->name);
    } while (strcmp(elf_strptr(reader->elf, reader->names, symbol.st_name) ?: "", kernel->name) != 0);
    uint32_t place = place_of(reader, symbol.st_shndx, symbol.st_value, symbol.st_size);
    if (place % sizeof(Words) || symbol.st_size < sizeof(Words))
        return damaged(reader, "table of symbols");
    kernel->program =
        (Program){(const Words *)(reader->object->bytes + place), symbol.st_size / sizeof(Words)};
    kernel->offset = symbol.st_value;

    FunctionConfig config;
    size_t offset = count_functions_before(reader, symbol.st_value) * sizeof config;
    if (!reader->configs || offset + sizeof config > reader->configs->d_size)
        return damaged(reader, "section .AMDGPU.config");
    memcpy(&config, (const char *)reader->configs->d_buf + offset, sizeof config);
    kernel->gprs = config.gprs;
    kernel->stack_entries = config.stack_entries;
    kernel->shared_bytes = (uint32_t)min_u64(config.shared_words * 4ull, GIB);
    return true;
}

/* Arguments are aligned from the first one's place, not from the buffer's start. */
static bool read_arguments(Reader *reader, KernelImage *kernel, char *text)
{
    Parameter *parameters = arena_allocate(reader->arena, strlen(text) + 1, sizeof *parameters);
    kernel->parameters = parameters;
    uint64_t offset = 0;
    for (char *word; (word = strtok_r(text, EVERGREEN_SPACES, &text));) {
        unsigned long size = strtoul(word, &word, 10),
                      alignment = *word == ':' ? strtoul(word + 1, &word, 10) : 0;
        if (*word || !alignment || alignment > MAX_ARGUMENT_BYTES || size > MAX_ARGUMENT_BYTES ||
            offset > MAX_ARGUMENT_BYTES)
            return fail(reader->error, ERROR_INVALID,
                        "in its section %s, argument %u of %s is not a valid SIZE:ALIGNMENT",
                        EVERGREEN_KERNELS_SECTION, kernel->parameter_count + 1, kernel->name);
        offset = round_up(offset, alignment);
        parameters[kernel->parameter_count++] =
            (Parameter){FIRST_ARGUMENT_OFFSET + (uint32_t)offset, (uint32_t)size};
        offset += size;
    }
    return true;
}

static bool read_kernels(Reader *reader)
{
    Object *object = reader->object;
    if (!reader->kernels)
        return fail(reader->error, ERROR_INVALID,
                    "it has no section %s to name its kernels and their arguments",
                    EVERGREEN_KERNELS_SECTION);
    const char *section = reader->kernels->d_buf;
    char *text = arena_string(reader->arena, section ?: "", section ? reader->kernels->d_size : 0);
    object->kernels = arena_allocate(reader->arena, min_u64(strlen(text) / 2 + 1, MAX_EVERGREEN_KERNELS),
                                     sizeof *object->kernels);
    LineTable lines = line_table_read(reader->elf, reader->arena);
    char *arguments;
    for (const char *name; (name = evergreen_next_kernel(&text, &arguments));) {
        if (object->kernel_count == MAX_EVERGREEN_KERNELS)
            return fail(reader->error, ERROR_UNSUPPORTED, "it has more than %d kernels",
                        MAX_EVERGREEN_KERNELS);
        KernelImage *kernel = &object->kernels[object->kernel_count++];
        kernel->name = name;
        kernel->lines = lines;
        if (!read_arguments(reader, kernel, arguments) || !find_code(reader, kernel))
            return false;
    }
    return true;
}

bool object_read(Object *object, const EvergreenImage *image, Arena *arena, Error *error)
{
    *object = (Object){0};
    if (image->size > MAX_EVERGREEN_BYTES)
        return too_large(error);
    elf_version(EV_CURRENT);
    char *file =
        memcpy(allocate(image->size + 1, 1), image->bytes, image->size); /* libelf wants it aligned */
    Reader reader = {.object = object, .elf = elf_memory(file, image->size), .arena = arena, .error = error};
    bool is_read =
        read_header(&reader) &&
        (elf_parts_fit(reader.elf, image->size) || damaged(&reader, "table of sections or symbols")) &&
        place_sections(&reader) && relocate_sections(&reader) && read_kernels(&reader);
    elf_end(reader.elf);
    free(reader.pointers.items);
    free(file);
    return is_read;
}
