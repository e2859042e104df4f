#include "api/cudart/cubin.h"

#include <gelf.h>
#include <stdlib.h>
#include <string.h>

/* The type of a section that holds one PTX text. Other readers of the cubin pass over it. */
enum { SECTION_PTX = 0x50545800 };

/* With -lineinfo or -G, the assembler keeps its input in such a section, with a NUL after each line. */
#define DEBUG_PTX_SECTION ".nv_debug_ptx_txt"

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

static bool extend(uint64_t *end, uint64_t offset, uint64_t bytes)
{
    *end = max_u64(*end, offset + bytes);
    return offset <= MAX_IMAGE_BYTES && bytes <= MAX_IMAGE_BYTES;
}

/* The types of NVIDIA's own sections do not say whether they take room in the file, but their flags do. */
static bool is_in_file(const Elf64_Shdr *section)
{
    return section->sh_type != SHT_NOBITS &&
           !(section->sh_type >= SHT_LOPROC && section->sh_flags & SHF_WRITE);
}

/* 0 if any part is missing. */
static size_t elf_size(const char *bytes, size_t size)
{
    Elf64_Ehdr header;
    if (!image_holds(bytes, size, 0, sizeof header))
        return 0;
    memcpy(&header, bytes, sizeof header);
    uint64_t end = sizeof header;
    if (header.e_ident[EI_CLASS] != ELFCLASS64 ||
        !extend(&end, header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr)) ||
        !extend(&end, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)) ||
        !image_holds(bytes, size, 0, end))
        return 0;
    for (size_t i = 0; i < header.e_shnum; i++) {
        Elf64_Shdr section;
        memcpy(&section, bytes + header.e_shoff + i * sizeof section, sizeof section);
        if (is_in_file(&section) && !extend(&end, section.sh_offset, section.sh_size))
            return 0;
    }
    return image_holds(bytes, size, 0, end) ? end : 0;
}

bool elf_copy(const void *bytes, size_t size, Image *copy, Error *error)
{
    size = elf_size(bytes, size);
    if (size == 0)
        return fail(error, ERROR_INVALID, "its ELF image is truncated or corrupt");
    *copy = (Image){.bytes = memcpy(allocate(size, 1), bytes, size), .size = size};
    return true;
}

static void push_sections(const Image *image, uint32_t type, const char *prefix, Images *found)
{
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory(image->bytes, image->size);
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    GElf_Shdr header;
    uint64_t left = image->size; /* sections that overlap are not copied over and over */
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
        const char *name = elf_strptr(elf, names, header.sh_name);
        if (header.sh_type != type || (prefix && (!name || strncmp(name, prefix, strlen(prefix)) != 0)) ||
            !image_holds(image->bytes, image->size, header.sh_offset, header.sh_size) ||
            header.sh_size > left)
            continue;
        left -= header.sh_size;
        char *bytes =
            memcpy(allocate(header.sh_size + 1, 1), image->bytes + header.sh_offset, header.sh_size);
        LIST_PUSH(*found, (Image){.bytes = bytes, .size = header.sh_size});
    }
    elf_end(elf);
}

Images elf_sections(const Image *elf, const char *prefix)
{
    Images sections = {0};
    push_sections(elf, SHT_PROGBITS, prefix, &sections);
    return sections;
}

bool cubin_has_code(const Image *cubin)
{
    Images functions = cubin->bytes ? elf_sections(cubin, ".text.") : (Images){0};
    LIST_EACH(function, functions)
        free(function->bytes);
    free(functions.items);
    return functions.count;
}

Images cubin_ptx(const Image *cubin)
{
    Images texts = {0};
    push_sections(cubin, SECTION_PTX, NULL, &texts);
    if (texts.count == 0)
        push_sections(cubin, SHT_PROGBITS, DEBUG_PTX_SECTION, &texts);
    LIST_EACH(text, texts)
        for (size_t i = 0; i < text->size; i++)
            if (text->bytes[i] == '\0')
                text->bytes[i] = '\n';
    return texts;
}

Images object_fat_binaries(const Image *object)
{
    Images containers = {0};
    push_sections(object, SHT_PROGBITS, RELOCATABLE_SECTION, &containers);
    push_sections(object, SHT_PROGBITS, FAT_BINARY_SECTION, &containers);
    return containers;
}

Image cubin_empty(void)
{
    struct {
        Elf64_Ehdr header;
        Elf64_Shdr null_section;
    } elf = {.header = {
                 .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                 .e_type = ET_EXEC,
                 .e_machine = EM_CUDA,
                 .e_version = EV_CURRENT,
                 .e_shoff = sizeof(Elf64_Ehdr),
                 .e_ehsize = sizeof(Elf64_Ehdr),
                 .e_shentsize = sizeof(Elf64_Shdr),
                 .e_shnum = 1,
             }};
    return (Image){.bytes = memcpy(allocate(1, sizeof elf), &elf, sizeof elf), .size = sizeof elf};
}

/* Nothing moves: the text goes at the end, and after it a longer copy of the table of sections. */
void cubin_add_ptx(Image *cubin, const char *text, size_t length)
{
    Elf64_Ehdr *header = (Elf64_Ehdr *)cubin->bytes;
    Elf64_Shdr section = {
        .sh_type = SECTION_PTX, .sh_offset = cubin->size, .sh_size = length, .sh_addralign = 1};
    size_t table = round_up(cubin->size + length, _Alignof(Elf64_Shdr));
    size_t table_bytes = header->e_shnum * sizeof section, size = table + table_bytes + sizeof section;
    char *bytes = memcpy(allocate(size, 1), cubin->bytes, cubin->size);
    memcpy(bytes + cubin->size, text, length);
    memcpy(bytes + table, cubin->bytes + header->e_shoff, table_bytes);
    memcpy(bytes + table + table_bytes, &section, sizeof section);
    header = (Elf64_Ehdr *)bytes;
    header->e_shoff = table;
    header->e_shnum++;
    free(cubin->bytes);
    cubin->bytes = bytes;
    cubin->size = size;
}
