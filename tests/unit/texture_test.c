/* Tiling, and the PTX that nvcc does not write: named references, separate samplers and depth comparison. */
#include "exec/engine.h"
#include "exec/texture/descriptor.h"
#include "exec/texture/texel.h"
#include "isa/ptx/ptx.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static void a_line_holds_a_block(void **state)
{
    static const struct {
        TexelFormat format;
        unsigned width, height;
    } blocks[] = {
        {{0, 1, 1}, 16, 8}, {{0, 1, 2}, 8, 8}, {{0, 4, 1}, 8, 4}, {{0, 2, 4}, 4, 4}, {{0, 4, 4}, 4, 2}};
    enum { WIDTH = 48, HEIGHT = 24 };
    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
        ImageLevel level = image_level(
            &(TexelImage){.format = blocks[i].format, .shape = {.width = WIDTH, .height = HEIGHT}}, 0);
        uint64_t bytes = texel_bytes(blocks[i].format);
        bool taken[WIDTH * HEIGHT] = {0};
        for (unsigned y = 0; y < HEIGHT; y++) {
            for (unsigned x = 0; x < WIDTH; x++) {
                uint64_t offset = tiled_row(y, level.row_pitch, level.tile_shift) +
                                  tiled_column(x * bytes, level.tile_shift);
                assert_int_equal(offset / LINE_BYTES,
                                 y / blocks[i].height * (WIDTH / blocks[i].width) + x / blocks[i].width);
                assert_false(taken[offset / bytes]);
                taken[offset / bytes] = true;
            }
        }
    }
}

static void a_formatted_store_rounds_and_saturates(void **state)
{
    const Colour colour = {.real = {0.25F, 2, -3, NAN}};
    uint8_t bytes[4];
    uint16_t halves[4];
    texel_encode((TexelFormat){CHANNEL_UNORM, 4, 1}, &colour, bytes);
    assert_memory_equal(bytes, ((uint8_t[]){64, 255, 0, 0}), sizeof bytes);
    texel_encode((TexelFormat){CHANNEL_SNORM, 4, 1}, &colour, bytes);
    assert_memory_equal(bytes, ((int8_t[]){32, 127, -127, 0}), sizeof bytes);
    texel_encode((TexelFormat){CHANNEL_FLOAT, 4, 2}, &colour, (uint8_t *)halves);
    assert_memory_equal(halves, ((uint16_t[]){0x3400, 0x4000, 0xc200, 0x7fff}), sizeof halves);
}

static const char declarations[] =
    ".version 8.0 .target sm_80, texmode_independent .address_size 64\n"
    ".global .texref image = {normalized_coords = 1}; .global .texref unbound; .global .surfref canvas;\n"
    ".global .samplerref repeat = {addr_mode_0 = wrap, filter_mode = linear};\n"
    ".global .samplerref plain = {force_unnormalized_coords = 1, addr_mode_0 = clamp_to_border};\n"
    ".global .samplerref edge = {addr_mode_0 = clamp_ogl, filter_mode = linear};\n"
    ".global .f32 texels[4] = {10.0, 20.0, 40.0, 80.0}; .global .b32 out;\n";

typedef struct {
    uint32_t bits;
    char message[sizeof(Error)]; /* of a refusal or a fault */
} Outcome;

static Address variable(Module *module, const char *name)
{
    Address address;
    uint64_t size;
    assert_true(module->variable(module, name, &address, &size));
    return address;
}

static void bind(Module *module, const AddressSpace *memory, const char *name, DescriptorKind kind)
{
    Descriptor descriptor = *descriptor_find(memory, variable(module, name), kind);
    descriptor.image = (TexelImage){{CHANNEL_FLOAT, 1, 4}, {.width = 4}, 16, {variable(module, "texels")}};
    descriptor_store(variable(module, name), &descriptor);
}

static void execute(Module *module, const Kernel *kernel, const Config *config, AddressSpace *memory,
                    Outcome *outcome)
{
    bind(module, memory, "image", DESCRIPTOR_TEXTURE);
    bind(module, memory, "canvas", DESCRIPTOR_SURFACE);
    Address image = variable(module, "image");
    Launch launch = {.kernel = kernel,
                     .grid = {1, 1, 1},
                     .block = {1, 1, 1},
                     .registers = 16,
                     .parameters = (uint8_t *)&image};
    Engine *engine = functional_engine_create(config, memory);
    engine->start(engine, &launch, 0);
    while (launch.state != LAUNCH_FINISHED && engine->advance(engine, NEVER) == ENGINE_RAN)
        continue;
    if (engine->fault.kind)
        snprintf(outcome->message, sizeof outcome->message, "%s", engine->fault.message);
    memcpy(&outcome->bits, host_pointer(variable(module, "out")), sizeof outcome->bits);
    engine->destroy(engine);
    launch_release(&launch);
}

/* Runs instructions in one thread, and gives what they leave in %r. */
static Outcome run(const char *instructions)
{
    char text[2048];
    snprintf(
        text, sizeof text,
        "%s.entry k(.param .texref given) { .reg .b32 %%r, %%s, %%t, %%u; .reg .b64 %%h; .reg .pred %%p;\n"
        "%s st.global.b32 [out], %%r; }",
        declarations, instructions);
    Config config;
    config_init(&config);
    AddressSpace *memory = address_space_create(64 * MIB);
    Error error;
    Outcome outcome = {0};
    Module *module = ptx_load(&(PtxText){"t.ptx", text, strlen(text)}, 1, &config, memory, &error);
    const Kernel *kernel = module ? module->kernel(module, "k", &error) : NULL;
    if (kernel)
        execute(module, kernel, &config, memory, &outcome);
    else
        snprintf(outcome.message, sizeof outcome.message, "%s", error.message);
    if (module)
        module->destroy(module);
    address_space_destroy(memory);
    return outcome;
}

#define TEX "tex.1d.v4.f32.f32 {%r, %s, %t, %u}, "
#define IS(type, name) "mov.u64 %h, " name "; istypep." type " %p, %h; selp.u32 %r, 1, 0, %p;"

static void named_references_give_results(void **state)
{
    const struct {
        const char *instructions;
        uint32_t bits;
    } cases[] = {
        {TEX "[image, repeat, {0.5}];", f32_bits(30)},
        {TEX "[image, repeat, {3.0}];", f32_bits(45)},
        {TEX "[given, repeat, {0.25}];", f32_bits(15)},
        {TEX "[image, edge, {7.0}];", f32_bits(40)},
        {TEX "[image, plain, {2.5}];", f32_bits(40)},
        {TEX "[image, plain, {4.5}];", f32_bits(0)},
        {TEX "[image, plain, {2.5}], {-1};", f32_bits(20)},
        {TEX "[image, repeat, {0.4375}], 25.0;", f32_bits(0.25F)},
        {"mov.u64 %h, image;" TEX "[%h, {0.8}];", f32_bits(80)},
        {"tex.2d.v4.f32.f32 {%r, %s, %t, %u}, [image, {1e30, 0f7FC00000}];", f32_bits(80)},
        {"txq.width.b32 %r, [given];", 4},
        {"txq.normalized_coords.b32 %r, [image];", 1},
        {"txq.channel_data_type.b32 %r, [image];", 0x10de},
        {"txq.channel_order.b32 %r, [image];", 0x10b0},
        {"txq.filter_mode.b32 %r, [repeat];", 1},
        {"txq.addr_mode_0.b32 %r, [plain];", 4},
        {"txq.force_unnormalized_coords.b32 %r, [plain];", 1},
        {"suq.memory_layout.b32 %r, [canvas];", 1},
        {"sust.b.1d.b16.trap [canvas, {6}], 0x4000; suld.b.1d.b32.trap %r, [canvas, {4}];", f32_bits(2)},
        {IS("texref", "image"), 1},
        {IS("samplerref", "plain"), 1},
        {IS("surfref", "canvas"), 1},
        {IS("surfref", "image"), 0},
        {IS("texref", "texels"), 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Outcome outcome = run(cases[i].instructions);
        if (outcome.message[0] || outcome.bits != cases[i].bits)
            fail_msg("%s gives 0x%x %s", cases[i].instructions, outcome.bits, outcome.message);
    }
}

static void mistakes_are_named(void **state)
{
    static const char *const cases[][2] = {
        {TEX "[unbound, {0.5}];", "is not bound"},
        {TEX "[image, canvas, {0.5}];", "the sampler"},
        {TEX "[texels, {0.5}];", "texels is not a texture"},
        {TEX "[image];", "a handle and coordinates"},
        {"tex.2d.v4.f32.f32 {%r, %s, %t, %u}, [image, {0.5}];", "where 2 are needed"},
        {"tex.2dms.v4.f32.s32 {%r, %s, %t, %u}, [image, {0, 0, 0, 0}];", "multi-sample"},
        {"suq.filter_mode.b32 %r, [canvas];", "no such query"},
        {"suld.b.1d.v4.b64.trap {%h, %h, %h, %h}, [canvas, {0}];", "cannot be accessed as this type"},
        {"sured.b.and.1d.s32.trap [canvas, {0}], 1;", "no such reduction"},
        {"sust.p.1d.b32.trap [canvas], 1;", "a handle and coordinates"},
        {".global .samplerref odd = {filter_mode = cubic};", "odd cannot have this value of filter_mode"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Outcome outcome = run(cases[i][0]);
        if (!strstr(outcome.message, cases[i][1]))
            fail_msg("%s says: %s", cases[i][0], outcome.message);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_line_holds_a_block),
        cmocka_unit_test(a_formatted_store_rounds_and_saturates),
        cmocka_unit_test(named_references_give_results),
        cmocka_unit_test(mistakes_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
