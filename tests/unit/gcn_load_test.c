/* Loads what clang makes, whole and damaged. */
#include "isa/gcn/gcn.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { MOST_BYTES = 1 << 16 };

typedef struct {
    uint8_t bytes[MOST_BYTES];
    size_t size;
} File;

static const char source[] =
    "constant int table[3] = {5, 6, 7};"
    "constant int *constant pointers[2] = {table, table + 2};"
    "__attribute__((noinline)) int twice(int n) { return 2 * n; }"
    "__attribute__((reqd_work_group_size(8, 4, 2)))"
    "kernel void pick(char c, global int *out, int n) { *out = twice(*pointers[n]) + c; }";

static File version_4, version_5;
static Config config;
static AddressSpace *memory;

/* Damaged metadata can claim an array that no host has room for, which msgpack-c survives. */
const char *__asan_default_options(void) // NOLINT(bugprone-reserved-identifier)
{
    return "allocator_may_return_null=1";
}

static void compile(File *file, int version)
{
    char command[1024];
    snprintf(command, sizeof command,
             "file=$(mktemp) && echo '%s' | clang-19 -target amdgcn-amd-amdhsa -mcpu=gfx906 -O2 -nogpulib "
             "-fvisibility=protected -mcode-object-version=%d -x cl - -o \"$file\" && cat \"$file\" && rm "
             "\"$file\"",
             source, version);
    FILE *compiler = popen(command, "r"); // NOLINT(cert-env33-c)
    file->size = fread(file->bytes, 1, MOST_BYTES, compiler);
    assert_int_equal(pclose(compiler), 0);
}

static int set_up(void **state)
{
    compile(&version_4, 4);
    compile(&version_5, 5);
    config_init(&config);
    config.core_warp_size = 64;
    memory = address_space_create(64 * MIB);
    return 0;
}

static int tear_down(void **state)
{
    address_space_destroy(memory);
    return 0;
}

/* From a copy of the exact size, so that a sanitizer sees any read past its end. */
static Module *load(const File *file, size_t told_size, Processor processor, Error *error)
{
    size_t size = min_u64(file->size, told_size);
    void *copy = memcpy(allocate(1, size + !size), file->bytes, size);
    config.gpu_processor = processor + 1;
    Module *module = gcn_load(&(GcnImage){"pick.co", copy, told_size}, &config, memory, error);
    free(copy);
    return module;
}

static void check_module(Module *module, const Error *why)
{
    if (!module) {
        fail_msg("%s", why->message);
        return;
    }
    Error error;
    const Kernel *kernel = module->kernel(module, "pick", &error);
    if (!kernel) {
        fail_msg("%s", error.message);
        return;
    }
    const Parameter parameters[] = {{0, 1}, {8, 8}, {16, 4}};
    assert_int_equal(kernel->parameter_count, 3);
    assert_memory_equal(kernel->parameters, parameters, sizeof parameters);
    assert_memory_equal(kernel->required_block, ((uint32_t[]){8, 4, 2}), sizeof kernel->required_block);

    Address pointers;
    uint64_t size;
    assert_true(module->variable(module, "pointers", &pointers, &size));
    assert_int_equal(size, 16);
    assert_int_equal(*((const int **)host_pointer(pointers))[1], 7);
    assert_false(module->variable(module, "twice", &pointers, &size));
    assert_null(module->kernel(module, "twice", &error));
    assert_int_equal(error.kind, ERROR_NOT_FOUND);
    module->destroy(module);
}

static void both_versions_load_with_or_without_their_size(void **state)
{
    Error error;
    check_module(load(&version_4, version_4.size, GFX906, &error), &error);
    check_module(load(&version_5, version_5.size, GFX906, &error), &error);
    check_module(load(&version_5, SIZE_MAX, GFX906, &error), &error);
}

static void append(File *file, const void *bytes, size_t size)
{
    memcpy(file->bytes + file->size, bytes, size);
    file->size += size;
}

static const File *bundle(void)
{
    enum { PAYLOAD = 256 };
    static const char *const names[] = {"host-x86_64-unknown-linux", "hipv4-amdgcn-amd-amdhsa--gfx803",
                                        "hipv4-amdgcn-amd-amdhsa--gfx906:xnack-"};
    static File file;
    file.size = 0;
    append(&file, "__CLANG_OFFLOAD_BUNDLE__", 24);
    append(&file, &(uint64_t){COUNT_OF(names)}, 8);
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        append(&file, (uint64_t[]){PAYLOAD, index == 2 ? version_4.size : 0, strlen(names[index])}, 24);
        append(&file, names[index], strlen(names[index]));
    }
    file.size = PAYLOAD;
    append(&file, version_4.bytes, version_4.size);
    return &file;
}

static void a_bundle_gives_the_entry_for_the_processor(void **state)
{
    Error error;
    check_module(load(bundle(), SIZE_MAX, GFX906, &error), &error);
}

static void another_processor_is_refused_with_both_names(void **state)
{
    const File *files[] = {&version_5, bundle()};
    for (size_t index = 0; index < COUNT_OF(files); index++) {
        Error error;
        assert_null(load(files[index], files[index]->size, GFX90A, &error));
        assert_int_equal(error.kind, ERROR_UNSUPPORTED);
        assert_non_null(strstr(error.message, "gfx906"));
        assert_non_null(strstr(error.message, "gfx90a"));
    }
}

static void a_file_cut_short_is_refused(void **state)
{
    const File *files[] = {&version_5, bundle()};
    for (size_t index = 0; index < COUNT_OF(files); index++) {
        for (size_t size = 0; size < files[index]->size; size += 7) {
            Error error;
            assert_null(load(files[index], size, GFX906, &error));
            assert_int_equal(error.kind, ERROR_INVALID);
        }
    }
}

static void damage_is_harmless_or_named_and_leaks_nothing(void **state)
{
    static File damaged;
    uint64_t free_bytes = address_space_free_bytes(memory);
    unsigned seed = 1, refused = 0;
    for (size_t at = 0; at < version_5.size; at++) {
        damaged = version_5;
        damaged.bytes[at] ^= (uint8_t)(1 + rand_r(&seed) % 255);
        Error error;
        Module *module = load(&damaged, damaged.size, GFX906, &error);
        if (!module || !module->kernel(module, "pick", &error)) {
            refused++;
            assert_non_null(strstr(error.message, "pick.co"));
        }
        if (module)
            module->destroy(module);
    }
    assert_in_range(refused, 100, version_5.size - 100);
    assert_int_equal(address_space_free_bytes(memory), free_bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_versions_load_with_or_without_their_size),
        cmocka_unit_test(a_bundle_gives_the_entry_for_the_processor),
        cmocka_unit_test(another_processor_is_refused_with_both_names),
        cmocka_unit_test(a_file_cut_short_is_refused),
        cmocka_unit_test(damage_is_harmless_or_named_and_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
