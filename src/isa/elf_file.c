#include "isa/elf_file.h"

#include <string.h>

/* Symbols may share a name, or the end of one. */
enum { USES_OF_A_NAME = 8 };

static bool take_bytes(uint64_t *left, uint64_t bytes) { return !__builtin_sub_overflow(*left, bytes, left); }

static bool names_fit(Elf *elf, Elf_Scn *table, size_t names, uint64_t *left)
{
    Elf_Data *symbols = elf_getdata(table, NULL);
    GElf_Sym symbol;
    for (int index = 0; gelf_getsym(symbols, index, &symbol); index++)
        if (!take_bytes(left, strlen(elf_strptr(elf, names, symbol.st_name) ?: "")))
            return false;
    return true;
}

bool elf_parts_fit(Elf *elf, size_t size)
{
    uint64_t for_segments = size, for_sections = size, for_names = USES_OF_A_NAME * size;
    GElf_Phdr segment;
    for (int index = 0; gelf_getphdr(elf, index, &segment); index++)
        if (segment.p_type == PT_LOAD && !take_bytes(&for_segments, segment.p_filesz))
            return false;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
        bool has_symbols = header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM;
        if ((header.sh_type != SHT_NOBITS && !take_bytes(&for_sections, header.sh_size)) ||
            (has_symbols && !names_fit(elf, section, header.sh_link, &for_names)))
            return false;
    }
    return true;
}
