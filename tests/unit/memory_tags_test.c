/* The packed tag array against the plainest LRU there is: a time of last use for each slot. */
#include "memory_rig.h"

enum { MAX_SLOTS = 7 * 64 };

static void check_against_plain_lru(Tags *tags, uint64_t seed)
{
    uint64_t lines[MAX_SLOTS], used[MAX_SLOTS] = {0};
    for (uint64_t time = 1; time < 5000; time++) {
        uint64_t line = next_random(&seed) % (2 * tags->sets.count.value * tags->ways) << 30;
        uint32_t first = tags_index(tags, line) * tags->ways;
        int found = NO_WAY, oldest = 0;
        for (int way = 0; way < (int)tags->ways; way++) {
            found = used[first + way] && lines[first + way] == line ? way : found;
            oldest = used[first + way] < used[first + oldest] ? way : oldest;
        }
        Set set = tags_set(tags, tags_index(tags, line));
        assert_int_equal(tags_find(tags, set, line), found);
        assert_int_equal(tags_victim(tags, set), oldest);
        assert_in_range(tags_guess(set, line) - set.ways, 0, tags->ways - 1);

        unsigned way = (unsigned)(found == NO_WAY ? oldest : found), slot = first + way;
        tags_place(tags, set, way, line);
        tags_touch(tags, set, way);
        lines[slot] = line;
        used[slot] = time;
    }
}

static void any_shape_is_true_lru_before_and_after_a_reset(void **state)
{
    const unsigned way_counts[] = {1, 2, 5, 16, 17, 48, 64};
    for (size_t i = 0; i < COUNT_OF(way_counts); i++) {
        HugePool *pool = huge_pool_create();
        Tags tags;
        tags_init(&tags, 7 * way_counts[i], way_counts[i], INDEXING_EVEN, pool);
        const unsigned set_counts[] = {7, 1, 4, 7};
        for (size_t j = 0; j < COUNT_OF(set_counts); j++) {
            tags_reset(&tags, set_counts[j] * way_counts[i]);
            check_against_plain_lru(&tags, j);
        }
        huge_pool_destroy(pool);
    }
}

static void a_divisor_gives_the_hosts_quotient(void **state)
{
    uint64_t seed = 1;
    for (unsigned trial = 0; trial < 100000; trial++) {
        uint64_t value = 1 + (next_random(&seed) >> trial % 31);
        uint64_t number = (next_random(&seed) << 31 | next_random(&seed)) >> trial % 62;
        Divisor divisor = divisor_of(value);
        uint64_t multiple = (number / value + 1) * value;
        assert_int_equal(quotient(multiple, &divisor), multiple / value);
        assert_int_equal(quotient(multiple - 1, &divisor), number / value);
        assert_int_equal(quotient(INT64_MAX, &divisor), INT64_MAX / value);
    }
}

static void words_make_up_sectors(void **state)
{
    const uint8_t parts[] = {0, 1, 0x7f, 0x80, 0xfe, 0xff};
    for (unsigned choice = 0; choice < 6 * 6 * 6 * 6; choice++) {
        unsigned words = 0, touched = 0, covered = 0;
        for (unsigned sector = 0, left = choice; sector < LINE_SECTORS; sector++, left /= 6) {
            words |= (unsigned)parts[left % 6] << sector * SECTOR_WORDS;
            touched |= (parts[left % 6] != 0) << sector;
            covered |= (parts[left % 6] == 0xff) << sector;
        }
        assert_int_equal(sectors_touched(words), touched);
        assert_int_equal(sectors_covered(words), covered);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_shape_is_true_lru_before_and_after_a_reset),
                                       cmocka_unit_test(a_divisor_gives_the_hosts_quotient),
                                       cmocka_unit_test(words_make_up_sectors)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
