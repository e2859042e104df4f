/* A DRAM channel's timing rules and scheduler, at exact cycles. */
#include "memory_rig.h"
#include "timing/memory/dram.h"

/* small_config's, and the time of a line on its bus. */
enum { T_CL = 11, T_RCD = 13, T_RP = 17, T_RAS = 40, T_TURNAROUND = 7, BURST = 4, LATENCY = 100 };
enum { FIRST_DONE = T_RCD + T_CL + BURST, ROW_LINES = 8, LATER = 500 };

typedef struct {
    Config config;
    Dram dram;
    Counters counters;
    MemoryWorker worker;
    uint16_t requests;
} Channel;

/* With one bank, different rows conflict. With more, the first rows are all in different banks. */
static void channel_init(Channel *channel, Config config, unsigned banks)
{
    *channel = (Channel){.config = config, .worker.accounts = {&channel->counters}};
    channel->config.dram_banks = banks;
    dram_init(&channel->dram, &channel->config, 0, huge_pool_create());
}

static void channel_free(Channel *channel)
{
    dram_free(&channel->dram);
    huge_pool_destroy(channel->dram.pool);
}

static void run_before(Channel *channel, Cycle end)
{
    while (channel->dram.next_pick < end)
        dram_pick(&channel->dram, &channel->worker);
}

static unsigned request(Channel *channel, Cycle now, DramDirection direction, uint64_t row)
{
    run_before(channel, now);
    DramClient client = {channel->requests, direction == DRAM_READ ? 0 : DRAM_NOBODY};
    dram_request(&channel->dram, &channel->worker, now, direction, row * ROW_LINES, ALL_SECTORS, 0, client);
    return channel->requests++;
}

/* When a read's data has crossed the bus. */
static Cycle done(Channel *channel, unsigned read)
{
    run_before(channel, NEVER);
    for (const DramFill *fill = channel->dram.fills.first; fill < channel->dram.fills.end; fill++)
        if (fill->client.mshr == read)
            return fill->time - LATENCY;
    return NEVER;
}

static void a_row_is_closed_open_or_in_conflict(void **state)
{
    Channel channel;
    channel_init(&channel, small_config(), 1);
    assert_int_equal(done(&channel, request(&channel, 0, DRAM_READ, 0)), FIRST_DONE);
    assert_int_equal(done(&channel, request(&channel, LATER, DRAM_READ, 0)), LATER + T_CL + BURST);
    assert_int_equal(done(&channel, request(&channel, 2 * LATER, DRAM_READ, 1)),
                     2 * LATER + T_RP + FIRST_DONE);
    assert_int_equal(channel.counters.dram_row_hits, 1);
    assert_int_equal(channel.counters.dram_row_misses, 2);
    channel_free(&channel);
}

static void a_row_stays_open_for_t_ras(void **state)
{
    for (Cycle arrival = T_RAS - 1; arrival <= T_RAS + 1; arrival++) {
        Channel channel;
        channel_init(&channel, small_config(), 1);
        request(&channel, 0, DRAM_READ, 0);
        assert_int_equal(done(&channel, request(&channel, arrival, DRAM_READ, 1)),
                         max_u64(arrival, T_RAS) + T_RP + FIRST_DONE);
        channel_free(&channel);
    }
}

static void banks_overlap_as_far_as_t_rrd_and_the_bus_allow(void **state)
{
    for (uint64_t t_rrd = BURST - 1; t_rrd <= BURST + 1; t_rrd++) {
        Config config = small_config();
        config.dram_t_rrd = t_rrd;
        Channel channel;
        channel_init(&channel, config, 32);
        for (unsigned row = 0; row < 32; row++)
            request(&channel, 0, DRAM_READ, row);
        assert_int_equal(done(&channel, 31), FIRST_DONE + 31 * max_u64(t_rrd, BURST));
        channel_free(&channel);
    }
}

/* A read of row 1 arrives behind one of row 0, and ahead of 20 more. Returns how many of those pass it. */
static unsigned bypasses_under(Config config)
{
    Channel channel;
    channel_init(&channel, config, 1);
    for (unsigned i = 0; i < 22; i++)
        request(&channel, 0, DRAM_READ, i == 1);
    unsigned passed = 0;
    for (unsigned i = 2; i < 22; i++)
        passed += done(&channel, i) < done(&channel, 1);
    channel_free(&channel);
    return passed;
}

static void row_hits_go_first_within_bounds(void **state)
{
    Config unbounded = small_config(), bounded = unbounded, in_order = unbounded, blind = unbounded;
    bounded.dram_max_bypasses = 5;
    in_order.dram_scheduler = DRAM_FCFS;
    blind.dram_queue = 1;
    assert_int_equal(bypasses_under(unbounded), 20);
    assert_int_equal(bypasses_under(bounded), 5);
    assert_int_equal(bypasses_under(in_order), 0);
    assert_int_equal(bypasses_under(blind), 0);
}

static void writes_wait_for_a_batch_and_turn_the_bus_round(void **state)
{
    enum { BATCH = 4, READS = 6 };
    for (unsigned writes = BATCH - 1; writes <= BATCH + 1; writes++) {
        Config config = small_config();
        config.dram_write_batch = BATCH;
        Channel channel;
        channel_init(&channel, config, 1);
        for (unsigned i = 0; i < READS + writes; i++)
            request(&channel, 0, i < READS ? DRAM_READ : DRAM_WRITE, 0);
        Cycle interruption = writes < BATCH ? 0 : BATCH * BURST + 2 * T_TURNAROUND;
        assert_int_equal(done(&channel, READS - 1), FIRST_DONE + (READS - 1) * BURST + interruption);
        assert_int_equal(channel.counters.dram_row_hits, READS + writes / BATCH * BATCH - 1);
        channel_free(&channel);
    }
}

static void the_bus_pauses_for_refresh(void **state)
{
    Config config = small_config();
    config.dram_t_refi = LATER;
    config.dram_t_rfc = 30;
    for (Cycle data = 7 * LATER - 1; data <= 7 * LATER + 31; data++) {
        Channel channel;
        channel_init(&channel, config, 1);
        request(&channel, 0, DRAM_READ, 0);
        Cycle start = data < 7 * LATER ? data : max_u64(data, 7 * LATER + 30);
        assert_int_equal(done(&channel, request(&channel, data - T_CL, DRAM_READ, 0)), start + BURST);
        channel_free(&channel);
    }
}

static void the_clocks_do_not_drift_apart(void **state)
{
    Config config = small_config();
    config.dram_clock = 877;
    Channel channel;
    channel_init(&channel, config, 1);
    for (unsigned i = 0; i < 10000; i++)
        request(&channel, 0, DRAM_READ, 0);
    assert_int_equal(done(&channel, 9999), divide_up((T_RCD + T_CL + 10000 * BURST) * 1000, 877));
    channel_free(&channel);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_row_is_closed_open_or_in_conflict),
        cmocka_unit_test(a_row_stays_open_for_t_ras),
        cmocka_unit_test(banks_overlap_as_far_as_t_rrd_and_the_bus_allow),
        cmocka_unit_test(row_hits_go_first_within_bounds),
        cmocka_unit_test(writes_wait_for_a_batch_and_turn_the_bus_round),
        cmocka_unit_test(the_bus_pauses_for_refresh),
        cmocka_unit_test(the_clocks_do_not_drift_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
