/* The crossbar's ports, at exact cycles. Every line is in the L2, so DRAM plays no part. */
#include "memory_rig.h"
#include "timing/memory/port.h"

enum { ROUND_TRIP = 50, START = 1000 };

static Rig *warm_rig(uint64_t core_width, uint64_t slice_width)
{
    Rig *rig = rig_create(small_config());
    rig->config.crossbar_core_width = core_width;
    rig->config.crossbar_slice_width = rig->config.crossbar_write_width = slice_width;
    memory_note_write(rig_memory(rig), 0, 16 * KIB);
    return rig;
}

static void a_port_carries_fractions_of_a_cycle_over(void **state)
{
    Port port = port_of_width(48);
    const Transfer expected[] = {{5, 7}, {7, 10}, {10, 12}, {13, 15}};
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        Transfer transfer = port_reserve(&port, 5, 128);
        assert_int_equal(transfer.first, expected[i].first);
        assert_int_equal(transfer.last, expected[i].last);
    }
    assert_int_equal(port_reserve(&port, 16, 48).last, 16);
}

static void a_port_of_any_width_divides_exactly(void **state)
{
    for (uint64_t width = 1; width <= 4096; width++) {
        Port port = port_of_width(width);
        for (uint64_t cycles = 1; cycles * width <= width + 2048; cycles++) {
            assert_int_equal(port_cycles(&port, cycles * width), cycles);
            assert_int_equal(port_cycles(&port, cycles * width - 1), cycles - 1);
        }
    }
}

static void a_port_starts_one_transfer_a_cycle(void **state)
{
    Port port = port_of_width(1024);
    for (Cycle cycle = 0; cycle < 4; cycle++)
        assert_int_equal(port_reserve(&port, 0, cycle % 2 * 32).first, cycle);
}

static void a_reply_is_in_hand_with_its_last_byte(void **state)
{
    Rig *rig = warm_rig(64, 64);
    unsigned sector = rig_access(rig, 0, START, PACKET_READ, 0, 1);
    unsigned line = rig_access(rig, 0, 2 * START, PACKET_READ, 0, ALL_SECTORS);
    unsigned write = rig_access(rig, 0, 3 * START, PACKET_WRITE, 0, ALL_SECTORS);
    rig_run(rig);
    assert_int_equal(rig_answer(rig, 0, sector), START + ROUND_TRIP);
    assert_int_equal(rig_answer(rig, 0, line), 2 * START + ROUND_TRIP + 1);
    assert_int_equal(rig_answer(rig, 0, write), 3 * START + ROUND_TRIP + 1);
    assert_int_equal(rig->counters.crossbar_requests, 3);
    assert_int_equal(rig->counters.crossbar_request_bytes, 128);
    assert_int_equal(rig->counters.crossbar_reply_bytes, 32 + 128);
    assert_int_equal(rig->counters.crossbar_wait_cycles, 0);
    rig_destroy(rig);
}

static void a_core_port_limits_both_directions(void **state)
{
    for (PacketKind kind = PACKET_READ; kind <= PACKET_WRITE; kind++) {
        Rig *rig = warm_rig(16, 128);
        for (unsigned line = 0; line < 10; line++)
            rig_access(rig, 0, START, kind, line, ALL_SECTORS);
        rig_run(rig);
        for (unsigned i = 1; i < 10; i++)
            assert_int_equal(rig_answer(rig, 0, i) - rig_answer(rig, 0, i - 1), 8);
        assert_int_equal(rig->counters.crossbar_wait_cycles, 8 * (9 * 10 / 2));
        rig_destroy(rig);
    }
}

static void a_slice_port_takes_ties_by_core(void **state)
{
    for (PacketKind kind = PACKET_READ; kind <= PACKET_WRITE; kind++) {
        Rig *rig = warm_rig(128, 32);
        rig->shuffle = 7;
        for (unsigned core = 0; core < 4; core++)
            rig_access(rig, core, START, kind, core, ALL_SECTORS);
        rig_run(rig);
        for (unsigned core = 1; core < 4; core++)
            assert_int_equal(rig_answer(rig, core, 0) - rig_answer(rig, core - 1, 0), 4);
        rig_destroy(rig);
    }
}

static void a_packet_may_be_sent_long_before_it_leaves(void **state)
{
    Rig *rig = warm_rig(128, 128);
    memory_send(rig->memory, &rig->workers[0], 0,
                &(Packet){.time = START, .label.answer = 1, .payload.sectors = 1}, 1);
    uint16_t due[1];
    assert_int_equal(memory_next_work(rig->memory), START);
    assert_int_equal(memory_due_partitions(rig->memory, START, due), 0);
    assert_int_equal(memory_due_partitions(rig->memory, START + 1, due), 1);
    memory_run_partition(rig->memory, &rig->workers[1], due[0], START + 1);
    assert_int_equal(memory_next_work(rig->memory), NEVER);
    assert_int_equal(memory_reply_times(rig->memory)[0], START + ROUND_TRIP);

    const Reply *replies;
    assert_int_equal(memory_receive(rig->memory, &rig->workers[2], 0, START + ROUND_TRIP, &replies), 0);
    assert_int_equal(memory_receive(rig->memory, &rig->workers[3], 0, START + ROUND_TRIP + 1, &replies), 1);
    assert_int_equal(memory_reply_times(rig->memory)[0], NEVER);
    rig_destroy(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_port_carries_fractions_of_a_cycle_over),
        cmocka_unit_test(a_port_of_any_width_divides_exactly),
        cmocka_unit_test(a_port_starts_one_transfer_a_cycle),
        cmocka_unit_test(a_reply_is_in_hand_with_its_last_byte),
        cmocka_unit_test(a_core_port_limits_both_directions),
        cmocka_unit_test(a_slice_port_takes_ties_by_core),
        cmocka_unit_test(a_packet_may_be_sent_long_before_it_leaves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
