/* An L2 slice's sectors, MSHRs, write-backs and atomics, at exact cycles. */
#include "memory_rig.h"

/* In small_config: the round trip of a hit, and a sector's from a closed bank: + t_rcd + t_cl + 1 + latency.
 */
enum { HIT = 50, MISS = HIT + 13 + 11 + 1 + 100, LATER = 1000 };

static Rig *rig_with_lines(unsigned lines)
{
    Rig *rig = rig_create(small_config());
    rig->config.l2_ways = lines;
    rig->config.l2_size = lines * LINE_BYTES;
    return rig;
}

static void write_words(Rig *rig, Cycle time, uint64_t line, uint32_t words)
{
    rig_add(rig,
            (Scripted){.time = time, .line = line, .kind = PACKET_WRITE, .sectors = 1, .whole_words = words});
}

static void only_absent_sectors_are_fetched(void **state)
{
    Rig *rig = rig_with_lines(4);
    rig_access(rig, 0, 0, PACKET_READ, 9, 1);
    rig_access(rig, 0, LATER, PACKET_READ, 9, 1);
    rig_access(rig, 0, 2 * LATER, PACKET_READ, 9, 7);
    rig_run(rig);
    assert_int_equal(rig_answer(rig, 0, 0), MISS);
    assert_int_equal(rig_answer(rig, 0, 1), LATER + HIT);
    assert_int_equal(rig->counters.l2_read_hits, 2);
    assert_int_equal(rig->counters.l2_read_misses, 3);
    assert_int_equal(rig->counters.dram_read_bytes, 3 * 32);
    rig_destroy(rig);
}

static void a_miss_joins_a_pending_fill(void **state)
{
    Rig *rig = rig_with_lines(4);
    rig->config.l2_mshrs = 1;
    rig_access(rig, 0, 0, PACKET_READ, 9, 1);
    rig_access(rig, 1, 40, PACKET_READ, 9, 3); /* also needs a fill of its own, from the open row */
    rig_access(rig, 2, 41, PACKET_READ, 9, 1);
    rig_run(rig);
    assert_int_equal(rig_answer(rig, 0, 0), MISS);
    assert_int_equal(rig_answer(rig, 1, 0), 40 + MISS - 13);
    assert_int_equal(rig_answer(rig, 2, 0), MISS + 1);
    assert_int_equal(rig->counters.l2_read_misses, 4);
    assert_int_equal(rig->counters.dram_read_bytes, 2 * 32);
    assert_int_equal(rig->counters.l2_mshr_waits, 0);
    rig_destroy(rig);
}

static void running_out_of_mshrs_blocks_hits_too(void **state)
{
    Rig *rig = rig_with_lines(4);
    rig->config.l2_mshrs = 1;
    memory_note_write(rig_memory(rig), 2 * LINE_BYTES, LINE_BYTES);
    for (unsigned core = 0; core < 3; core++)
        rig_access(rig, core, 0, PACKET_READ, core, 1);
    rig_run(rig);
    assert_int_equal(rig_answer(rig, 1, 0), MISS + (MISS - HIT - 13));
    assert_int_equal(rig_answer(rig, 2, 0), MISS + 1);
    assert_int_equal(rig->counters.l2_mshr_waits, 1);
    rig_destroy(rig);
}

static void a_line_evicted_before_its_fill_is_answered_but_not_kept(void **state)
{
    Rig *rig = rig_with_lines(1);
    rig_access(rig, 0, 0, PACKET_READ, 0, 1);
    rig_access(rig, 0, 1, PACKET_WRITE, 1, 2);
    rig_access(rig, 0, LATER, PACKET_READ, 1, 1);
    rig_run(rig);
    assert_int_equal(rig_answer(rig, 0, 0), MISS);
    assert_int_equal(rig->counters.l2_read_hits, 0);
    rig_destroy(rig);
}

static void the_least_recently_used_line_is_written_back(void **state)
{
    Rig *rig = rig_with_lines(2);
    Counters evictor = {0};
    rig->workers[0].accounts[1] = &evictor;
    rig_access(rig, 0, 0, PACKET_WRITE, 0, 1);
    rig_access(rig, 0, 1, PACKET_WRITE, 1, 7);
    rig_access(rig, 0, 2, PACKET_WRITE, 0, 1);
    rig_add(rig, (Scripted){.time = 3, .line = 2, .sectors = 1, .account = 1});
    rig_run(rig);
    assert_int_equal(rig_answer(rig, 0, 0), HIT);
    assert_int_equal(rig->counters.l2_write_misses, 4);
    assert_int_equal(rig->counters.l2_write_hits, 1);
    assert_int_equal(rig->counters.dram_read_bytes + rig->counters.dram_write_bytes, 0);
    assert_int_equal(evictor.l2_writebacks, 3);
    assert_int_equal(evictor.dram_write_bytes, 3 * 32);
    rig_destroy(rig);
}

static void a_sector_written_word_by_word_needs_no_fill(void **state)
{
    Rig *rig = rig_with_lines(1);
    for (unsigned word = 0; word < 8; word++)
        write_words(rig, word, 0, 1u << word);
    unsigned read = rig_access(rig, 0, LATER, PACKET_READ, 0, 1);
    rig_access(rig, 0, 2 * LATER, PACKET_WRITE, 1, 1);
    rig_run(rig);
    assert_int_equal(rig_answer(rig, 0, read), LATER + HIT);
    assert_int_equal(rig->counters.dram_read_bytes, 0);
    assert_int_equal(rig->counters.dram_write_bytes, 32);
    rig_destroy(rig);
}

static void an_incomplete_sector_is_fetched_when_read_or_evicted(void **state)
{
    for (unsigned evict = 0; evict < 2; evict++) {
        Rig *rig = rig_with_lines(1);
        write_words(rig, 0, 0, 0x7f);
        rig_run(rig);
        assert_int_equal(rig->counters.dram_read_bytes, 0);
        rig_access(rig, 0, LATER, evict ? PACKET_WRITE : PACKET_READ, evict, 1);
        rig_run(rig);
        assert_int_equal(rig_answer(rig, 0, 1), LATER + (evict ? HIT : MISS));
        assert_int_equal(rig->counters.dram_read_bytes, 32);
        assert_int_equal(rig->counters.dram_write_bytes, 32 * evict);
        rig_destroy(rig);
    }
}

static void atomics_on_one_address_go_one_by_one(void **state)
{
    Rig *rig = rig_with_lines(1);
    rig->config.l2_atomic_interval = 3;
    memory_note_write(rig_memory(rig), 0, LINE_BYTES);
    rig_add(rig, (Scripted){.kind = PACKET_ATOMIC, .sectors = 1, .atomic_depth = 32, .returns_data = true});
    rig_access(rig, 1, 0, PACKET_ATOMIC, 0, ALL_SECTORS);
    rig_access(rig, 2, LATER, PACKET_WRITE, 1, 1);
    rig_run(rig);
    assert_int_equal(rig_answer(rig, 0, 0), HIT + 32 * 3 - 1);
    assert_int_equal(rig_answer(rig, 1, 0), rig_answer(rig, 0, 0) + 4);
    assert_int_equal(rig->counters.l2_busy_cycles, 32 * 3 + 4 + 1);
    assert_int_equal(rig->counters.l2_atomics, 5);
    assert_int_equal(rig->counters.crossbar_reply_bytes, 32);
    assert_int_equal(rig->counters.l2_writebacks, 4);
    rig_destroy(rig);
}

static void an_atomic_waits_for_its_sector(void **state)
{
    Rig *rig = rig_with_lines(1);
    rig_access(rig, 0, 0, PACKET_ATOMIC, 0, 1);
    rig_run(rig);
    assert_int_equal(rig_answer(rig, 0, 0), MISS);
    rig_destroy(rig);
}

static void a_slice_moves_its_width_each_cycle(void **state)
{
    Rig *rig = rig_with_lines(1);
    rig->config.l2_width = 40;
    for (unsigned i = 0; i < 11; i++)
        rig_access(rig, 0, 0, PACKET_WRITE, 0, ALL_SECTORS);
    rig_run(rig);
    assert_int_equal(rig->last_reply, HIT + 10 * 128 / 40);
    rig_destroy(rig);
}

/* The cycles of one access to line 0, long after the last. */
static Cycle round_trip(Rig *rig, unsigned core, PacketKind kind)
{
    Cycle start = rig->now + 1000;
    unsigned ticket = rig_access(rig, core, start, kind, 0, 1);
    rig_run(rig);
    return rig_answer(rig, core, ticket) - start;
}

static void the_far_side_keeps_a_copy_until_the_line_changes(void **state)
{
    Config config = small_config();
    config.dram_channels = config.l2_sides = 2;
    Rig *rig = rig_create(config);
    AddressMap map = address_map(&config);
    unsigned near = map_channel(&map, 0), far = !near;
    Cycle far_hit = HIT + config.l2_side_latency;
    assert_int_equal(round_trip(rig, far, PACKET_READ), MISS + config.l2_side_latency);
    assert_int_equal(round_trip(rig, far, PACKET_READ), HIT);
    assert_int_equal(round_trip(rig, near, PACKET_READ), HIT);
    round_trip(rig, far, PACKET_WRITE);
    assert_int_equal(round_trip(rig, far, PACKET_READ), HIT);
    round_trip(rig, near, PACKET_WRITE);
    assert_int_equal(round_trip(rig, far, PACKET_READ), far_hit);
    round_trip(rig, far, PACKET_ATOMIC);
    assert_int_equal(round_trip(rig, far, PACKET_READ), far_hit);
    assert_int_equal(rig->counters.l2_far_reads, 3);
    assert_int_equal(rig->counters.l2_read_hits, 5);
    assert_int_equal(rig->counters.l2_read_misses, 1);
    rig_destroy(rig);
}

static void a_copy_leaves_its_tail_present_and_clean(void **state)
{
    Rig *rig = rig_with_lines(4);
    uint64_t last_line = 512 * GIB / LINE_BYTES;
    rig_access(rig, 0, 0, PACKET_WRITE, last_line, 1);
    rig_run(rig);
    memory_note_write(rig->memory, 0, last_line * LINE_BYTES + 40);
    rig_access(rig, 0, LATER, PACKET_READ, last_line - 3, ALL_SECTORS);
    rig_access(rig, 0, LATER, PACKET_READ, last_line, ALL_SECTORS);
    for (unsigned line = 0; line < 4; line++)
        rig_access(rig, 0, 2 * LATER, PACKET_READ, line, 1);
    rig_run(rig);
    assert_int_equal(rig->counters.l2_read_hits, 4 + 2);
    assert_int_equal(rig->counters.dram_write_bytes, 0);
    rig_destroy(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_absent_sectors_are_fetched),
        cmocka_unit_test(a_miss_joins_a_pending_fill),
        cmocka_unit_test(running_out_of_mshrs_blocks_hits_too),
        cmocka_unit_test(a_line_evicted_before_its_fill_is_answered_but_not_kept),
        cmocka_unit_test(the_least_recently_used_line_is_written_back),
        cmocka_unit_test(a_sector_written_word_by_word_needs_no_fill),
        cmocka_unit_test(an_incomplete_sector_is_fetched_when_read_or_evicted),
        cmocka_unit_test(atomics_on_one_address_go_one_by_one),
        cmocka_unit_test(an_atomic_waits_for_its_sector),
        cmocka_unit_test(a_slice_moves_its_width_each_cycle),
        cmocka_unit_test(the_far_side_keeps_a_copy_until_the_line_changes),
        cmocka_unit_test(a_copy_leaves_its_tail_present_and_clean),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
