#include "cli/disasm/units.h"

#include <elf.h>
#include <stdlib.h>

#include "api/opencl/compiler/binary.h"
#include "isa/gcn/load/bundle.h"

#define HIP_SECTION ".hip_fatbin"

#define AS_NAME(id, name, machine) #name,
static const char *const gcn_processors[] = {PROCESSORS(AS_NAME)};
static const char *const evergreen_processors[] = {EVERGREEN_PROCESSORS(AS_NAME)};

static const char *among(const char *name, const char *const *names, size_t count)
{
    for (size_t index = 0; index < count; index++)
        if (strcmp(name, names[index]) == 0)
            return names[index];
    return NULL;
}

static bool add_object(Units *found, const char *processor, const char *bytes, size_t size, Error *error)
{
    const char *gcn = among(processor, gcn_processors, COUNT_OF(gcn_processors));
    const char *evergreen = among(processor, evergreen_processors, COUNT_OF(evergreen_processors));
    if (!gcn && !evergreen)
        return fail(error, ERROR_UNSUPPORTED, "it is for a processor that Heddle does not simulate");
    LIST_PUSH(found->units,
              (Unit){gcn ? ISA_GCN : ISA_EVERGREEN, gcn ?: evergreen, .bytes = bytes, .size = size});
    return true;
}

static bool add_bundle(Units *found, const char *bytes, size_t size, Error *error)
{
    size_t before = found->units.count;
    for (size_t index = 0; index < COUNT_OF(gcn_processors); index++) {
        GcnImage image = {found->name, bytes, size};
        if (bundle_choose(&image, gcn_processors[index], error))
            add_object(found, gcn_processors[index], image.bytes, image.size, error);
        else if (error->kind != ERROR_UNSUPPORTED)
            return false;
    }
    return found->units.count > before;
}

/* The linker puts the bundles of a program's source files end to end, each at the start of a page. */
static bool add_bundles(Units *found, const Image *section, Error *error)
{
    enum { BUNDLE_ALIGNMENT = 4096 };
    const char *bytes = arena_copy(&found->arena, section->bytes, 1, section->size + 1);
    if (!is_bundle(bytes, section->size))
        return fail(error, ERROR_INVALID, "its bundle of code objects is damaged");
    for (size_t at = 0; at < section->size; at += BUNDLE_ALIGNMENT)
        if (is_bundle(bytes + at, section->size - at) &&
            !add_bundle(found, bytes + at, section->size - at, error))
            return false;
    return true;
}

static void move_image(Image *to, Image *from)
{
    free(to->bytes);
    *to = *from;
    *from = (Image){0};
}

/* Adds a fat binary, a cubin or a text to the unit. */
static bool add_nvidia_image(Units *found, Unit *unit, const char *bytes, size_t size, Error *error)
{
    size_t before = unit->ptx.text_bytes;
    bool added = device_code_add(&unit->ptx, bytes, size, found->name, found->architecture, error);
    found->unpacked_bytes += unit->ptx.text_bytes - before + unit->ptx.cubin.size;
    if (found->unpacked_bytes > MAX_LISTED_GIB * GIB)
        return fail(error, ERROR_INVALID, "its device code unpacks to more than %d GiB", MAX_LISTED_GIB);
    if (added)
        return true;
    if (error->kind != ERROR_UNSUPPORTED)
        return false;
    if (cubin_has_code(&unit->ptx.cubin))
        move_image(&found->machine_code, &unit->ptx.cubin);
    return true;
}

static void keep_ptx(Units *found, Unit *unit)
{
    if (unit->ptx.texts.count)
        LIST_PUSH(found->units, (Unit){ISA_PTX, "ptx", .ptx = unit->ptx});
    else
        device_code_free(&unit->ptx);
    *unit = (Unit){0};
}

/* The fat binaries of a program's source files lie end to end. Those built with -rdc make one module. */
static bool add_fat_binaries(Units *found, const Image *section, bool are_linked, Error *error)
{
    Unit unit = {0};
    bool added = true;
    for (size_t at = 0, size; added && at < section->size; at += size) {
        const char *next = section->bytes + at;
        size = 1;
        if (!*next) /* padding */
            continue;
        added = fatbin_size(next, section->size - at, &size, error) &&
                add_nvidia_image(found, &unit, next, size, error);
        if (!are_linked)
            keep_ptx(found, &unit);
    }
    keep_ptx(found, &unit);
    return added;
}

static bool add_sections(Units *found, const Image *program, const char *name, Error *error)
{
    Images sections = elf_sections(program, name);
    bool added = true;
    LIST_EACH(section, sections) {
        added =
            added && (strcmp(name, HIP_SECTION) == 0
                          ? add_bundles(found, section, error)
                          : add_fat_binaries(found, section, strcmp(name, RELOCATABLE_SECTION) == 0, error));
        free(section->bytes);
    }
    free(sections.items);
    return added;
}

static bool add_program(Units *found, const Image *file, Error *error)
{
    Image program;
    if (!elf_copy(file->bytes, file->size, &program, error))
        return false;
    bool added = add_sections(found, &program, RELOCATABLE_SECTION, error);
    bool is_relocatable = found->units.count;
    added = added && add_sections(found, &program, FAT_BINARY_SECTION, error) &&
            add_sections(found, &program, HIP_SECTION, error);
    if (is_relocatable && found->machine_code.bytes) /* it is what the device's linker made of that PTX */
        move_image(&found->units.items[0].ptx.cubin, &found->machine_code);
    free(program.bytes);
    return added;
}

static bool add_lone_image(Units *found, const char *bytes, size_t size, Error *error)
{
    Unit unit = {0};
    bool added = add_nvidia_image(found, &unit, bytes, size, error);
    keep_ptx(found, &unit);
    return added;
}

/* Objects for AMD's processors and PTX are OpenCL's binaries too. */
static bool add_binary(Units *found, Bytes packed, const char *processor, Error *error)
{
    Binary binary;
    if (!binary_unpack(&found->arena, packed, processor, &binary, error))
        return false;
    if (binary.type != BINARY_EXECUTABLE)
        return fail(error, ERROR_UNSUPPORTED,
                    "it is an OpenCL program that has not been linked, so it holds LLVM IR");
    if (strcmp(processor, "ptx") == 0)
        return add_lone_image(found, binary.code.data, binary.code.size, error);
    return add_object(found, processor, binary.code.data, binary.code.size, error);
}

bool units_find(Units *found, const Image *file, Error *error)
{
    Bytes bytes = {file->bytes, file->size};
    if (is_bundle(file->bytes, file->size))
        return add_bundle(found, file->bytes, file->size, error);
    if (file->size >= sizeof(uint32_t) &&
        memcmp(file->bytes, &(uint32_t){CONTAINER_MAGIC}, sizeof(uint32_t)) == 0)
        return add_fat_binaries(found, file, false, error);
    if (starts_with(file->bytes, ELFMAG)) {
        if (file->size < sizeof(Elf64_Ehdr))
            return fail(error, ERROR_INVALID, "its ELF header is truncated");
        unsigned machine = ((const Elf64_Ehdr *)file->bytes)->e_machine;
        if (machine == EM_CUDA)
            return add_lone_image(found, file->bytes, file->size, error);
        if (machine != EM_AMDGPU)
            return file->bytes[EI_CLASS] == ELFCLASS32 || add_program(found, file, error);
    }
    const char *processor = binary_processor(&found->arena, bytes);
    return !processor || add_binary(found, bytes, processor, error);
}

void units_free(Units *found)
{
    LIST_EACH(unit, found->units)
        device_code_free(&unit->ptx);
    free(found->units.items);
    free(found->machine_code.bytes);
    arena_free(&found->arena);
}
