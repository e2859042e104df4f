#include "isa/gcn/load/code_object.h"

#include <gelf.h>
#include <stdlib.h>
#include <string.h>

#include "base/input_limits.h"
#include "isa/elf_file.h"

enum { OS_ABI_HSA = 64, ABI_OF_VERSION_4 = 2, ABI_OF_VERSION_5 = 3, MACHINE_MASK = 0xff, NOTE_METADATA = 32 };
enum { ABSOLUTE_LOW = 1, ABSOLUTE_HIGH = 2, ABSOLUTE_64 = 3, ABSOLUTE_32 = 6, RELATIVE_64 = 13 };

#define AS_PROCESSOR_ROW(id, name, machine) {#name, machine},
static const struct {
    const char *name;
    unsigned machine;
} processors[] = {PROCESSORS(AS_PROCESSOR_ROW)};

typedef struct {
    CodeObject *object;
    Elf *elf;
    const char *file;
    size_t file_size;
    Arena *arena;
    Error *error;
} Loader;

static bool damaged(Loader *loader, const char *part)
{
    return fail(loader->error, ERROR_INVALID, "its %s is cut short or damaged", part);
}

static bool fits(uint64_t offset, uint64_t size, uint64_t limit)
{
    return offset <= limit && size <= limit - offset;
}

static bool check_header(const GcnImage *image, Processor processor, Elf64_Ehdr *header, Error *error)
{
    if (image->size < sizeof *header || memcmp(image->bytes, ELFMAG, SELFMAG) != 0)
        return fail(error, ERROR_INVALID, "it is neither an ELF file nor a bundle");
    memcpy(header, image->bytes, sizeof *header);
    unsigned abi = header->e_ident[EI_ABIVERSION];
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_ident[EI_DATA] != ELFDATA2LSB ||
        header->e_machine != EM_AMDGPU || header->e_ident[EI_OSABI] != OS_ABI_HSA)
        return fail(error, ERROR_INVALID, "it is not for the target amdgcn-amd-amdhsa");
    if (header->e_type != ET_DYN)
        return fail(error, ERROR_INVALID, "it has not been linked");
    if (abi != ABI_OF_VERSION_4 && abi != ABI_OF_VERSION_5)
        return fail(error, ERROR_UNSUPPORTED, "it is of version %u, and only 4 and 5 are supported", abi + 2);
    return true;
}

static bool load_segments(Loader *loader, AddressSpace *memory)
{
    CodeObject *object = loader->object;
    GElf_Phdr segment;
    for (int index = 0; gelf_getphdr(loader->elf, index, &segment); index++) {
        if (segment.p_type != PT_LOAD)
            continue;
        if (!fits(segment.p_offset, segment.p_filesz, loader->file_size) ||
            segment.p_filesz > segment.p_memsz || !fits(segment.p_vaddr, segment.p_memsz, 1024 * GIB) ||
            (segment.p_filesz && segment.p_vaddr + segment.p_filesz > MAX_IMAGE_BYTES))
            return damaged(loader, "table of segments");
        object->size = max_u64(object->size, segment.p_vaddr + segment.p_memsz);
        if (segment.p_flags & PF_X)
            object->code = (Span){segment.p_vaddr, segment.p_vaddr + segment.p_filesz / 4 * 4};
    }
    if (!object->size || object->code.start % 4 || object->code.end > MAX_IMAGE_BYTES)
        return damaged(loader, "table of segments");

    /* Variables may ask for any alignment up to a page's. */
    enum { PAGE_BYTES = 4096 };
    object->allocation = address_space_allocate(memory, object->size + PAGE_BYTES, REGION_MODULE, 0);
    if (!object->allocation)
        return fail(loader->error, ERROR_NO_MEMORY, "the device has no room for it");
    object->base = round_up(object->allocation, PAGE_BYTES);
    object->model_base = round_up(address_space_find(memory, object->allocation)->model_base, PAGE_BYTES);
    address_space_describe(memory, (Allocation){ALLOCATION_CODE_OBJECT, object->base, object->size, NULL});
    for (int index = 0; gelf_getphdr(loader->elf, index, &segment); index++)
        if (segment.p_type == PT_LOAD)
            memcpy(host_pointer(object->base + segment.p_vaddr), loader->file + segment.p_offset,
                   segment.p_filesz);
    return true;
}

static bool read_symbols(Loader *loader, const GElf_Shdr *section, Elf_Data *data)
{
    GElf_Sym symbol;
    for (int index = 0; gelf_getsym(data, index, &symbol); index++) {
        unsigned type = GELF_ST_TYPE(symbol.st_info);
        if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx == SHN_ABS ||
            (type != STT_FUNC && type != STT_OBJECT))
            continue;
        const char *name = elf_strptr(loader->elf, section->sh_link, symbol.st_name);
        if (!name || !fits(symbol.st_value, symbol.st_size, loader->object->size))
            return damaged(loader, "table of symbols");
        LIST_PUSH(loader->object->symbols, (ObjectSymbol){arena_string(loader->arena, name, strlen(name)),
                                                          {symbol.st_value, symbol.st_value + symbol.st_size},
                                                          type == STT_FUNC});
    }
    return true;
}

static bool relocate(Loader *loader, const GElf_Shdr *section, Elf_Data *data)
{
    const CodeObject *object = loader->object;
    Elf_Scn *table = elf_getscn(loader->elf, section->sh_link);
    GElf_Rela entry;
    for (int index = 0; gelf_getrela(data, index, &entry); index++) {
        unsigned type = GELF_R_TYPE(entry.r_info), bytes = type == ABSOLUTE_64 || type == RELATIVE_64 ? 8 : 4;
        GElf_Shdr table_header;
        GElf_Sym symbol;
        if (!gelf_getshdr(table, &table_header) ||
            !gelf_getsym(elf_getdata(table, NULL), (int)GELF_R_SYM(entry.r_info), &symbol) ||
            !fits(entry.r_offset, bytes, min_u64(object->size, MAX_IMAGE_BYTES)))
            return damaged(loader, "table of relocations");
        if (bytes != 8 && type != ABSOLUTE_LOW && type != ABSOLUTE_HIGH && type != ABSOLUTE_32)
            return fail(loader->error, ERROR_UNSUPPORTED, "it has a relocation of type %u", type);
        if (type != RELATIVE_64 && symbol.st_shndx == SHN_UNDEF) {
            const char *name = elf_strptr(loader->elf, table_header.sh_link, symbol.st_name);
            return fail(loader->error, ERROR_INVALID, "it uses %s, which it does not define",
                        name ? name : "a symbol");
        }
        uint64_t value = object->base + symbol.st_value + (uint64_t)entry.r_addend;
        value >>= type == ABSOLUTE_HIGH ? 32 : 0;
        memcpy(host_pointer(object->base + entry.r_offset), &value, bytes);
    }
    return true;
}

static bool read_notes(Loader *loader, Elf_Data *data)
{
    GElf_Nhdr note;
    for (size_t at = 0, name, body; (at = gelf_getnote(data, at, &note, &name, &body));)
        if (note.n_type == NOTE_METADATA &&
            !metadata_read(&loader->object->metadata, (char *)data->d_buf + body, note.n_descsz,
                           loader->arena, loader->error))
            return false;
    return true;
}

typedef enum { PASS_NOTES, PASS_THE_REST } Pass;

static bool read_sections(Loader *loader, Pass pass)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(loader->elf, section));) {
        GElf_Shdr header;
        Elf_Data *data = elf_getdata(section, NULL);
        if (!gelf_getshdr(section, &header) || !data)
            return damaged(loader, "table of sections");
        bool good = true;
        if (pass == PASS_NOTES)
            good = header.sh_type != SHT_NOTE || read_notes(loader, data);
        else if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM)
            good = read_symbols(loader, &header, data);
        else if (header.sh_type == SHT_RELA && header.sh_flags & SHF_ALLOC)
            good = relocate(loader, &header, data);
        if (!good)
            return false;
    }
    return loader->object->metadata.target || damaged(loader, "table of sections or its metadata");
}

static bool check_processor(const Loader *loader, unsigned machine)
{
    const CodeObject *object = loader->object;
    if (machine == processors[object->processor].machine)
        return true;
    const char *name = strstr(object->metadata.target, "gfx");
    for (Processor other = 0; other < PROCESSOR_COUNT; other++)
        name = machine == processors[other].machine ? processors[other].name : name;
    return fail(loader->error, ERROR_UNSUPPORTED, "it is for %s, but the GPU's processor is %s",
                name ? name : "an unknown processor", processors[object->processor].name);
}

static int compare_symbols(const void *left, const void *right)
{
    return strcmp(((const ObjectSymbol *)left)->name, ((const ObjectSymbol *)right)->name);
}

bool code_object_load(CodeObject *object, const GcnImage *image, AddressSpace *memory, Arena *arena,
                      Error *error)
{
    Elf64_Ehdr header = {0};
    if (!check_header(image, object->processor, &header, error))
        return false;
    /* The linker puts the table of sections last. */
    size_t size = image->size != SIZE_MAX
                      ? image->size
                      : min_u64(header.e_shoff, MAX_IMAGE_BYTES) + header.e_shnum * sizeof(Elf64_Shdr);
    if (size > MAX_IMAGE_BYTES)
        return fail(error, ERROR_INVALID, "it is damaged, or larger than %d MiB", MAX_IMAGE_BYTES >> 20);
    char *file = memcpy(allocate(1, size), image->bytes, size);
    elf_version(EV_CURRENT);
    Loader loader = {object, elf_memory(file, size), file, size, arena, error};
    bool loaded =
        (elf_parts_fit(loader.elf, size) || damaged(&loader, "table of segments, sections or symbols")) &&
        read_sections(&loader, PASS_NOTES) && check_processor(&loader, header.e_flags & MACHINE_MASK) &&
        load_segments(&loader, memory) && read_sections(&loader, PASS_THE_REST);
    if (loaded)
        object->lines = line_table_read(loader.elf, arena);
    elf_end(loader.elf);
    free(file);
    if (loaded && object->symbols.count)
        qsort(object->symbols.items, object->symbols.count, sizeof(ObjectSymbol), compare_symbols);
    return loaded;
}

void code_object_free(CodeObject *object, AddressSpace *memory)
{
    if (object->allocation)
        address_space_release(memory, object->allocation);
    free(object->symbols.items);
    metadata_free(&object->metadata);
}

const ObjectSymbol *code_object_symbol(const CodeObject *object, const char *name)
{
    return !object->symbols.count ? NULL
                                  : bsearch(&(ObjectSymbol){.name = name}, object->symbols.items,
                                            object->symbols.count, sizeof(ObjectSymbol), compare_symbols);
}
