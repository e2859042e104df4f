/* Whatever the text, loading and decoding end in a kernel or in an error with a line. */
#include "isa/ptx/ptx.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

static const char sound_text[] =
    ".version 8.0 .target sm_89 .address_size 64\n"
    ".global .u64 table [ 2 ] = { f , g } ; .const .u32 c [ 4 ] ; .extern .shared .b8 d [ ] ;\n"
    ".extern .func ( .param .b32 r ) vprintf ( .param .b64 a , .param .b64 b ) ;\n"
    ".func ( .param .b32 r ) f ( .param .b8 a [ 6 ] ) { .reg .b32 %r<3> ; .reg .b64 %x ; .local .b8 l [ 8 ] "
    ";\n"
    "  ld.param.u16 %r1 , [ a + 2 ] ; alloca.u64 %x , 8 ; st.local.u32 [ l ] , %r1 ;\n"
    "  { .param .b8 p [ 6 ] ; .param .b32 q ; st.param.b8 [ p + 1 ] , %r1 ; call ( q ) , f , ( p ) ;\n"
    "    ld.param.b32 %r2 , [ q ] ; } st.param.b32 [ r ] , %r2 ; ret ; }\n"
    ".func ( .reg .b32 r ) g ( .reg .b64 a ) { cvt.u32.u64 r , a ; ret ; }\n"
    ".entry k ( .param .u64 a ) { .reg .b32 %r<9> ; .reg .b64 %x<4> ; .reg .pred %p<3> ; .shared .b64 s ;\n"
    "  .reg .b128 %q ; .reg .f32 %f ; ld.param.u64 %x1 , [ a ] ; mov.u32 %r1 , %tid.x ;\n"
    "L1: ld.global.v2.u32 { %r2 , %r3 } , [ %x1 + 8 ] ; setp.lt.s32 %p1 | %p2 , %r2 , 5 ; @ %p1 bra L2 ;\n"
    "  shfl.sync.up.b32 %r4 | %p2 , %r3 , 1 , 0 , -1 ; vote.sync.ballot.b32 %r5 , ! %p2 , -1 ;\n"
    "  atom.cas.b32 %r6 , [ %x1 ] , %r4 , %r5 ; bar.red.popc.u32 %r7 , 0 , %p1 ; ld.b128 %q , [ %x1 ] ;\n"
    "  st.b128 [ %x1 ] , %q ; cp.async.ca.shared.global [ d ] , [ %x1 ] , 4 , %r6 ; cp.async.wait_group 0 ;\n"
    "  mbarrier.arrive.shared.b64 %x2 , [ s ] ; mbarrier.test_wait.shared.b64 %p1 , [ s ] , %x2 ;\n"
    "  match.any.sync.b64 %r8 , %x2 , %r7 ; fma.rn.f32 %f , %f , 0f3F800000 , 1.5 ; cvta.shared.u64 %x3 , s "
    ";\n"
    "  mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 { %r1 , %r2 } , { %r3 } , { %r4 } , { %r5 , %r6 } ;\n"
    "T: .branchtargets L1 , L2 ; brx.idx %r8 , T ;\n"
    "L2: ld.global.u64 %x2 , [ table + 8 ] ; P: .callprototype ( .reg .b32 _ ) _ ( .reg .b64 _ ) ;\n"
    "  call ( %r1 ) , %x2 , ( %x3 ) , P ; call ( %r2 ) , vprintf , ( %x1 , 0 ) ; ld.const.u32 %r3 , [ c ] ;\n"
    "  st.u32 [ %x3 ] , %r1 ; st.f32 [ %x1 ] , %f ; @ ! %p1 exit ; ret ; }\n";

static const char declarations[] =
    ".func ( .param .b32 r ) f ( .param .b8 a [ 6 ] ) ; .func ( .reg .b32 r ) g ( .reg .b64 a ) ;\n";

enum { MOST_WORDS = 1024, MUTANTS = 20000 };

static bool decodes(const char *text, Error *error)
{
    Config config;
    config_init(&config);
    AddressSpace *memory = address_space_create(64 * MIB);
    Module *module = ptx_load(&(PtxText){"t.ptx", text, strlen(text)}, 1, &config, memory, error);
    bool decoded = module && module->kernel(module, "k", error);
    if (module)
        module->destroy(module);
    address_space_destroy(memory);
    return decoded;
}

static size_t draw(uint64_t *seed, size_t limit)
{
    *seed = *seed * 6364136223846793005 + 1442695040888963407;
    return (*seed >> 32) * limit >> 32;
}

static void mutants_decode_or_are_refused(void **state)
{
    char whole[sizeof sound_text + sizeof declarations], mutant[2 * sizeof whole];
    int head = (int)(strchr(sound_text, '\n') + 1 - sound_text);
    snprintf(whole, sizeof whole, "%.*s%s%s", head, sound_text, declarations, sound_text + head);
    Error error;
    if (!decodes(whole, &error))
        fail_msg("%s", error.message);

    static const char *words[MOST_WORDS];
    size_t count = 0, refused = 0;
    for (char *word = strtok(whole, " "); word; word = strtok(NULL, " "))
        words[count++] = word;
    uint64_t seed = 1;
    for (unsigned round = 0; round < MUTANTS; round++) {
        /* Swapping one name for another mostly leaves the grammar intact, and so reaches the decoder. */
        size_t changed, stand_in;
        do {
            changed = draw(&seed, count);
            stand_in = draw(&seed, count);
        } while (round % 8 && (strchr(",;[]{}()", *words[changed]) || strchr(",;[]{}()", *words[stand_in])));
        char *end = mutant;
        for (size_t index = 0; index < count; index++)
            end += sprintf(end, "%s ", words[index == changed ? stand_in : index]);
        if (decodes(mutant, &error))
            continue;
        refused++;
        if (error.kind != ERROR_NOT_FOUND && error.kind != ERROR_NO_MEMORY &&
            strncmp(error.message, "t.ptx:", 6) != 0)
            fail_msg("no place in: %s", error.message);
    }
    assert_in_range(refused, MUTANTS / 2, MUTANTS - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(mutants_decode_or_are_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
