/* nvcc links NVIDIA's runtime into the program by default, where preloading cannot replace it. Its entry
 * points are still in the symbol table, so each is overwritten with a jump to ours before any of them runs.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "api/common/runtime.h"

#define REBUILD "Link it with nvcc -cudart shared"

typedef struct {
    Elf *elf;
    Elf_Data *data;
    size_t names;
} Symbols;

/* An executable or shared library in this process. */
typedef struct {
    const char *name;
    Address load_bias;
    Symbols all, dynamic;
    bool is_program, has_device_code;
} Object;

/* Returns the name of the next symbol that may be the runtime's, or NULL. */
static const char *next_symbol(const Symbols *symbols, int *index, GElf_Sym *symbol)
{
    while (symbols->data && gelf_getsym(symbols->data, (*index)++, symbol)) {
        const char *name = elf_strptr(symbols->elf, symbols->names, symbol->st_name);
        if (name && (strncmp(name, "cuda", 4) == 0 || strncmp(name, "__cuda", 6) == 0))
            return name;
    }
    return NULL;
}

static bool has_symbol(const Symbols *symbols, const char *wanted, bool defined)
{
    GElf_Sym symbol;
    const char *name;
    for (int index = 0; (name = next_symbol(symbols, &index, &symbol));)
        if (strcmp(name, wanted) == 0 && (symbol.st_shndx != SHN_UNDEF) == defined)
            return true;
    return false;
}

static void report(const Object *object, const char *problem)
{
    char message[1024];
    snprintf(message, sizeof message, "%s cannot reach the simulator: %s", object->name, problem);
    report_unsupported(message);
}

/* movabs $target, %rax; jmp *%rax. Shorter functions have room, since each is padded to 16 bytes. */
typedef struct __attribute__((packed)) {
    uint8_t move[2];
    void *target;
    uint8_t jump[2];
} Jump;

static bool protect(Address first, Address end, int protection)
{
    first -= first % (Address)getpagesize();
    return mprotect(host_pointer(first), end - first, protection) == 0;
}

static void redirect(const Object *object, int version)
{
    Address writable_first = 0, writable_end = 0;
    GElf_Sym symbol;
    const char *name;
    for (int index = 0; (name = next_symbol(&object->all, &index, &symbol));) {
        void *ours = entry_point_find(name, version);
        GElf_Shdr section;
        if (!ours || GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF ||
            !gelf_getshdr(elf_getscn(object->all.elf, symbol.st_shndx), &section))
            continue;
        Address theirs = object->load_bias + symbol.st_value;
        if (writable_end == 0) {
            /* They are all in .text. It stays executable, since other threads may be running it. */
            writable_first = object->load_bias + section.sh_addr;
            writable_end = writable_first + section.sh_size;
            if (!protect(writable_first, writable_end, PROT_READ | PROT_WRITE | PROT_EXEC)) {
                report(object, "the system does not let its static CUDA runtime be redirected. " REBUILD);
                return;
            }
        }
        if (theirs >= writable_first && theirs < writable_end)
            *(Jump *)host_pointer(theirs) = (Jump){{0x48, 0xb8}, ours, {0xff, 0xe0}};
    }
    protect(writable_first, writable_end, PROT_READ | PROT_EXEC);
}

static void find_sections(Elf *elf, Object *object)
{
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
        const char *name = elf_strptr(elf, names, header.sh_name);
        if (header.sh_type == SHT_SYMTAB)
            object->all = (Symbols){elf, elf_getdata(section, NULL), header.sh_link};
        else if (header.sh_type == SHT_DYNSYM)
            object->dynamic = (Symbols){elf, elf_getdata(section, NULL), header.sh_link};
        else if (name && strcmp(name, ".nvFatBinSegment") == 0)
            object->has_device_code = true;
    }
}

static void take_over(const Object *object)
{
    const char *registration = "__cudaRegisterFatBinary";
    if (!has_symbol(&object->all, registration, true)) {
        /* A library such as cuRAND may be linked for its host code alone. It is named if it asks for the GPU,
         * by the driver's cuGetExportTable. */
        if (object->is_program && object->has_device_code &&
            !has_symbol(&object->dynamic, registration, false))
            report(object, "its CUDA runtime is linked statically and its symbols are stripped. " REBUILD
                           ", or do not strip it");
    } else if (has_symbol(&object->all, "cudaGetDeviceProperties_v2", true)) {
        redirect(object, 12);
    } else if (has_symbol(&object->all, "__cudaGetProcAddress", true)) {
        redirect(object, 13);
    } else {
        report(object, "its CUDA runtime is neither version 12 nor 13. Rebuild it with one of those");
    }
}

static void examine(const struct link_map *map)
{
    bool is_program = map->l_name[0] == '\0';
    int file = open(is_program ? "/proc/self/exe" : map->l_name, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    Object object = {.name = is_program ? program_invocation_short_name : map->l_name,
                     .load_bias = map->l_addr,
                     .is_program = is_program};
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
    find_sections(elf, &object);
    take_over(&object);
    elf_end(elf);
    close(file);
}

__attribute__((constructor)) static void examine_program(void)
{
    static bool examined;
    if (!examined)
        examine(_r_debug.r_map);
    examined = true;
}

static const struct link_map *object_at(const void *address)
{
    Dl_info info;
    struct link_map *map;
    return dladdr1(address, &info, (void **)&map, RTLD_DL_LINKMAP) ? map : NULL;
}

/* A library registers its kernels in its constructors, which run before ours, or inside dlopen. But first its
 * start-up code calls this profiling hook, if anything defines it. */
void __gmon_start__(void) // NOLINT(bugprone-reserved-identifier)
{
    int program_errno = errno;
    examine_program();
    const struct link_map *library = object_at(__builtin_return_address(0));
    if (library && library != _r_debug.r_map && library != object_at(examine))
        examine(library);
    errno = program_errno;
}
