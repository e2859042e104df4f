/* Device code is loaded, and each of its kernels decoded and listed. */
#include <elf.h>
#include <stdlib.h>
#include <string.h>

#include "cli/disasm/units.h"
#include "exec/listing.h"
#include "exec/warp.h"
#include "isa/evergreen/evergreen.h"
#include "isa/gcn/gcn.h"
#include "targets.h"

#define DEVICE_BYTES (16 * MIB)

static FILE *nowhere(void)
{
    static FILE *file;
    return file = file ?: fopen("/dev/null", "w");
}

static void list_kernel(const Kernel *kernel)
{
    for (uint32_t pc = 0; pc < kernel->code_count; pc++) {
        kernel_print_instruction(kernel, pc, nowhere());
        uint32_t target = kernel_jump_target(kernel, pc);
        if (!kernel->code[pc].exec || (target != NO_PC && target >= kernel->code_count))
            abort();
    }
}

/* Destroys the module, which may be NULL, and the memory. */
static bool decode_all(Module *module, AddressSpace *memory, const Error *load_error)
{
    bool accepted = verdict(module, load_error);
    const char *symbol;
    for (size_t index = 0; module && (symbol = module->kernel_symbol(module, index)); index++) {
        Error error = {0};
        const Kernel *kernel = module->kernel(module, symbol, &error);
        accepted &= verdict(kernel, &error);
        if (kernel)
            list_kernel(kernel);
    }
    if (module)
        module->destroy(module);
    if (address_space_free_bytes(memory) != DEVICE_BYTES)
        abort();
    address_space_destroy(memory);
    return accepted;
}

/* The length picks the settings that decoding depends on. */
bool fuzz_ptx(const uint8_t *bytes, size_t size)
{
    Config config;
    config_init(&config);
    switch (size % 16) {
    case 0: config.assembler_fold = config.assembler_schedule = false; break;
    case 1: config.gpu_compute_capability = 70; break;
    case 2: config.gpu_compute_capability = 86; break;
    case 3: config.core_warp_size = 64; break;
    }
    AddressSpace *memory = address_space_create(DEVICE_BYTES);
    Error error = {0};
    PtxText text = {"input.ptx", (const char *)bytes, size};
    return decode_all(ptx_load(&text, 1, &config, memory, &error), memory, &error);
}

/* The GPU is one that runs what the byte at that offset names, if there is one. */
static void choose_processor(Config *config, const uint8_t *bytes, size_t size, size_t offset)
{
#define AS_MACHINE(id, name, machine) machine,
    static const uint8_t machines[] = {PROCESSORS(AS_MACHINE) EVERGREEN_PROCESSORS(AS_MACHINE)};
    for (size_t index = 0; offset < size && index < COUNT_OF(machines); index++)
        if (bytes[offset] == machines[index])
            config->gpu_processor = index + 1; /* the first choice is PTX */
}

bool fuzz_gcn(const uint8_t *bytes, size_t size)
{
    static Config preset;
    preset = preset.core_count ? preset : preset_config("mi210");
    Config config = preset;
    choose_processor(&config, bytes, size, offsetof(Elf64_Ehdr, e_flags));
    AddressSpace *memory = address_space_create(DEVICE_BYTES);
    Error error = {0};
    return decode_all(gcn_load(&(GcnImage){"input", bytes, size}, &config, memory, &error), memory, &error);
}

bool fuzz_evergreen(const uint8_t *bytes, size_t size)
{
    static Config preset;
    preset = preset.core_count ? preset : preset_config("hd5870");
    Config config = preset;
    choose_processor(&config, bytes, size, offsetof(Elf32_Ehdr, e_flags));
    EvergreenImage image = {"input", bytes, size};
    Error listing_error = {0}, error = {0};
    verdict(evergreen_disassemble(&image, NULL, nowhere(), &listing_error), &listing_error);
    AddressSpace *memory = address_space_create(DEVICE_BYTES);
    address_space_narrow(memory);
    return decode_all(evergreen_load(&image, &config, memory, &error), memory, &error);
}

/* So that a sanitizer sees whether they lie within their image. */
static void read_ends(const char *bytes, size_t size)
{
    if (size)
        fprintf(nowhere(), "%c%c", bytes[0], bytes[size - 1]);
}

/* Fat binaries, cubins, bundles, OpenCL's binaries, and the host's objects that hold them. */
bool fuzz_fatbin(const uint8_t *bytes, size_t size)
{
    enum { ARCHITECTURE = 90 };
    Image file = {.bytes = memcpy(allocate(size + 1, 1), bytes, size), .size = size};
    Units found = {.name = "input", .architecture = ARCHITECTURE};
    Error error = {0}, object_error = {0};
    bool accepted = verdict(units_find(&found, &file, &error), &error) && found.units.count;
    LIST_EACH(unit, found.units) {
        read_ends(unit->bytes, unit->size);
        LIST_EACH(text, unit->ptx.texts)
            read_ends(text->text, text->length);
        cubin_registers(&unit->ptx.cubin, "_Z5clearPi");
    }
    units_free(&found);
    free(file.bytes);

    DeviceCode code = {0};
    verdict(device_code_add_object(&code, bytes, size, "input", ARCHITECTURE, &object_error), &object_error);
    device_code_free(&code);
    return accepted;
}
