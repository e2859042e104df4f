/* The crossbar, the L2 and DRAM together, under load. */
#include "memory_rig.h"

static Config default_config(void)
{
    Config config;
    config_init(&config);
    return config;
}

static void strides_spread_over_any_number_of_slices(void **state)
{
    enum { LINES_PER_SLICE = 256 };
    const unsigned channel_counts[] = {3, 24, 80};
    for (size_t i = 0; i < 2 * COUNT_OF(channel_counts); i++) {
        Config config = default_config();
        config.dram_channels = channel_counts[i / 2];
        config.l2_slices_per_channel = i % 2 ? 3 : 1;
        AddressMap map = address_map(&config);
        unsigned slices = map.channels.value * map.slices_per_channel.value;
        for (unsigned shift = 0; shift <= 20; shift++) {
            unsigned lines[80 * 3] = {0};
            for (uint64_t line = 0; line < slices * LINES_PER_SLICE; line++)
                lines[map_slice(&map, line << shift, map_channel(&map, line << shift))]++;
            unsigned slack = shift ? LINES_PER_SLICE / 3 : 0;
            for (unsigned slice = 0; slice < slices; slice++)
                assert_in_range(lines[slice], LINES_PER_SLICE - slack, LINES_PER_SLICE + slack);
        }
    }
}

static void a_buffer_nearly_the_size_of_the_l2_stays_in_it(void **state)
{
    Rig *rig = rig_create(default_config());
    rig->config.dram_channels = 3;
    rig->config.l2_slices_per_channel = 2;
    rig->config.l2_size = 768 * KIB;
    uint64_t first = 12345, lines = rig->config.l2_size / LINE_BYTES * 7 / 8;
    memory_note_write(rig_memory(rig), first * LINE_BYTES, lines * LINE_BYTES);
    for (uint64_t line = 0; line < lines; line++)
        rig_access(rig, line % RIG_CORES, 0, PACKET_READ, first + line, ALL_SECTORS);
    rig_run(rig);
    assert_int_equal(rig->counters.l2_read_hits, lines * LINE_SECTORS);
    rig_destroy(rig);
}

/* Every `write_every`th run of lines is written, and the rest are read. */
static void check_stream(unsigned channels, unsigned write_every, unsigned least_percent)
{
    Rig *rig = rig_create(default_config());
    const Config *config = &rig->config;
    rig->config.dram_channels = channels;
    rig->config.l2_size = channels * 16 * KIB;
    rig->credits = 2 * channels;
    for (uint64_t line = 0; line < channels * 4000; line++) {
        bool write = write_every && line / 1024 % write_every == 0;
        rig_access(rig, line / 8 % RIG_CORES, 0, write ? PACKET_WRITE : PACKET_READ, line, ALL_SECTORS);
    }
    rig_run(rig);
    uint64_t peak =
        channels * config->dram_bus_width / 4 * config->dram_clock * rig->now / config->core_clock;
    uint64_t moved = rig->counters.dram_read_bytes + rig->counters.dram_write_bytes;
    assert_in_range(100 * moved / peak, least_percent, 95);
    assert_true(rig->counters.dram_row_hits > 2 * rig->counters.dram_row_misses);
    assert_true(write_every != 1 || rig->counters.l2_writeback_waits);
    rig_destroy(rig);
}

static void a_stream_nears_the_peak_of_dram(void **state)
{
    check_stream(3, 0, 89);
    check_stream(24, 0, 89);
    check_stream(80, 0, 89);
    check_stream(24, 1, 89);
    check_stream(24, 3, 82);
}

static Rig *run_random_traffic(Config config, uint64_t shuffle)
{
    Rig *rig = rig_create(config);
    rig->shuffle = shuffle;
    rig->credits = 24;
    uint64_t seed = 1;
    for (unsigned i = 0; i < 20000; i++) {
        Scripted packet = {.time = i / 500 * 300};
        packet.line = next_random(&seed) % (i % 2 ? 40 : 4000);
        packet.core = (uint16_t)(next_random(&seed) % config.core_count);
        packet.kind = next_random(&seed) % 3;
        packet.sectors = (uint8_t)(1 + next_random(&seed) % ALL_SECTORS);
        packet.whole_sectors = packet.kind == PACKET_WRITE ? packet.sectors & next_random(&seed) : 0;
        packet.atomic_depth = (uint8_t)(1 + next_random(&seed) % 4);
        packet.returns_data = i % 3;
        rig_add(rig, packet);
    }
    rig_run(rig);
    return rig;
}

/* Neither the workers, nor their order, nor the windows' lengths may matter. */
static void check_repeatable(Config config)
{
    Rig *plain = run_random_traffic(config, 0);
    for (uint64_t shuffle = 1; shuffle <= 2; shuffle++) {
        Rig *shuffled = run_random_traffic(config, shuffle);
        for (unsigned core = 0; core < config.core_count; core++)
            assert_memory_equal(plain->cores[core].answered.items, shuffled->cores[core].answered.items,
                                plain->cores[core].answered.count * sizeof(Cycle));
        assert_memory_equal(&plain->counters, &shuffled->counters, sizeof(Counters));
        rig_destroy(shuffled);
    }
    rig_destroy(plain);
}

static void replies_do_not_depend_on_the_workers(void **state)
{
    Config config = default_config();
    config.dram_channels = 5;
    config.l2_slices_per_channel = 3;
    config.l2_size = 120 * KIB;
    for (config.l2_sides = 1; config.l2_sides <= 2; config.l2_sides++)
        check_repeatable(config);
}

static void every_request_is_answered_once_under_the_least_limits(void **state)
{
    Config config = small_config();
    config.crossbar_latency = config.l2_latency = 1;
    config.crossbar_core_width = config.crossbar_slice_width = config.l2_width = 31;
    config.dram_channels = config.l2_slices_per_channel = 2;
    config.l2_ways = config.l2_mshrs = config.dram_queue = config.dram_banks = config.dram_write_batch = 1;
    config.l2_size = 4 * LINE_BYTES;
    config.dram_row_size = LINE_BYTES;
    config.dram_latency = 0;
    config.dram_clock = 100000;
    for (config.l2_sides = 1; config.l2_sides <= 2; config.l2_sides++)
        check_repeatable(config);
}

static void idle_time_takes_no_windows(void **state)
{
    Rig *rig = rig_create(default_config());
    rig_access(rig, 0, 0, PACKET_READ, 0, 1);
    rig_access(rig, 0, 1000000000000, PACKET_READ, 1000, 1);
    rig_run(rig);
    assert_in_range(rig->windows, 4, 8);
    assert_in_range(rig->last_reply, 1000000000000, 1000000001000);
    rig_destroy(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(strides_spread_over_any_number_of_slices),
        cmocka_unit_test(a_buffer_nearly_the_size_of_the_l2_stays_in_it),
        cmocka_unit_test(a_stream_nears_the_peak_of_dram),
        cmocka_unit_test(replies_do_not_depend_on_the_workers),
        cmocka_unit_test(every_request_is_answered_once_under_the_least_limits),
        cmocka_unit_test(idle_time_takes_no_windows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
