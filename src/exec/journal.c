#include "exec/journal.h"

#include <string.h>

#include "exec/lane_runs.h"

enum { SIZE_BITS = 16, WORD_BYTES = sizeof(uint64_t), MAX_PIECE_BYTES = 1 << (SIZE_BITS - 1) };

ALWAYS_INLINE uint64_t *put_piece(uint64_t *next, Address address, size_t size)
{
    memcpy(next, host_pointer(address), size);
    next += divide_up(size, WORD_BYTES);
    *next = address << SIZE_BITS | size;
    return next + 1;
}

void journal_keep(Journal *journal, Address address, size_t size)
{
    for (size_t piece; size; address += piece, size -= piece) {
        piece = min_u64(size, MAX_PIECE_BYTES);
        LIST_RESERVE(journal->words, journal->words.count + piece / WORD_BYTES + 2);
        uint64_t *words = journal->words.items;
        journal->words.count = (size_t)(put_piece(words + journal->words.count, address, piece) - words);
    }
}

void journal_keep_access(Journal *journal, const Access *access, LaneMask lanes)
{
    size_t size = access->bytes;
    if (access->contiguous || !access->spread) {
        journal_keep(journal, access->address[lowest_bit(lanes)],
                     access->contiguous ? count_bits(lanes) * size : size);
        return;
    }
    LIST_RESERVE(journal->words, journal->words.count + MAX_LANES * (size / WORD_BYTES + 2));
    uint64_t *words = journal->words.items, *next = words + journal->words.count;
    for (LaneRuns runs = lane_runs(access->address, lanes, size); runs.firsts;) {
        Address first, last;
        lane_runs_take(&runs, access->address, &first, &last);
        /* A constant size makes the copy one move. */
        next = last - first + size == 4 ? put_piece(next, first, 4)
                                        : put_piece(next, first, last - first + size);
    }
    journal->words.count = (size_t)(next - words);
}

void journal_undo(Journal *journal)
{
    for (size_t left = journal->words.count; left;) {
        uint64_t place = journal->words.items[left - 1], size = place & low_bits(SIZE_BITS);
        left -= 1 + divide_up(size, WORD_BYTES);
        memcpy(host_pointer(place >> SIZE_BITS), &journal->words.items[left], size);
    }
    journal_clear(journal);
}

void journal_clear(Journal *journal)
{
    journal->words.count = 0;
    journal->is_refused = false;
}
