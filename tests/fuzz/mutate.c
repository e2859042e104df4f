#include "mutate.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_PIECE = 512 };

typedef struct {
    size_t start, length;
} Span;

size_t draw(uint64_t *seed, size_t limit)
{
    *seed = *seed * 6364136223846793005 + 1442695040888963407;
    return (*seed >> 32) * limit >> 32;
}

/* Small, or next to a power of two, of either sign. */
static uint64_t draw_number(uint64_t *seed)
{
    uint64_t number = draw(seed, 2) ? draw(seed, 20) : bit(draw(seed, 64)) + draw(seed, 3) - 1;
    return draw(seed, 8) ? number : -number;
}

static void replace(Input *input, Span old, const void *bytes, size_t length)
{
    uint8_t piece[LONGEST_PIECE];
    size_t end = old.start + old.length;
    if (length > sizeof piece || input->size - old.length + length > input->capacity)
        return;
    memcpy(piece, bytes, length);
    memmove(input->bytes + old.start + length, input->bytes + end, input->size - end);
    memcpy(input->bytes + old.start, piece, length);
    input->size = input->size - old.length + length;
}

static bool is_in_word(uint8_t letter) { return isalnum(letter) || (letter && strchr("_%$", letter)); }

/* With the dot before it, if there is one. Any other character is a word by itself. */
static Span draw_word(const Input *input, uint64_t *seed)
{
    const uint8_t *text = input->bytes;
    size_t start = draw(seed, input->size), end = start + 1;
    if (!is_in_word(text[start]))
        return (Span){start, 1};
    while (start && is_in_word(text[start - 1]))
        start--;
    while (end < input->size && is_in_word(text[end]))
        end++;
    start -= start && text[start - 1] == '.';
    return (Span){start, end - start};
}

/* Tries for one that starts in the same way: a modifier for a modifier, a register for a register. */
static Span draw_word_like(const Input *input, uint8_t first, uint64_t *seed)
{
    enum { TRIES = 32 };
    Span word = draw_word(input, seed);
    for (int tries = TRIES; tries; tries--, word = draw_word(input, seed)) {
        uint8_t other = input->bytes[word.start];
        if (other == first || (isdigit(other) && isdigit(first)) || (isalpha(other) && isalpha(first)))
            break;
    }
    return word;
}

static Span draw_line(const Input *input, uint64_t *seed)
{
    size_t start = draw(seed, input->size), end = start + 1;
    while (start && input->bytes[start - 1] != '\n')
        start--;
    while (end < input->size && input->bytes[end - 1] != '\n')
        end++;
    return (Span){start, end - start};
}

static void mutate_text(Input *input, const Input *donor, uint64_t *seed)
{
    Span word = draw_word(input, seed), line = draw_line(input, seed), other_line = draw_line(donor, seed);
    Span other_word = draw_word_like(donor, draw(seed, 4) ? input->bytes[word.start] : 0, seed);
    char number[32];
    switch (draw(seed, 8)) {
    case 0: replace(input, word, "", 0); break;
    case 1: replace(input, line, "", 0); break;
    case 2: replace(input, (Span){line.start, 0}, donor->bytes + other_line.start, other_line.length); break;
    case 3: replace(input, (Span){word.start, 0}, donor->bytes + other_word.start, other_word.length); break;
    case 4:
        snprintf(number, sizeof number, "%lld", (long long)draw_number(seed));
        replace(input, draw_word_like(input, '0', seed), number, strlen(number));
        break;
    default: replace(input, word, donor->bytes + other_word.start, other_word.length);
    }
}

/* Nothing moves, since that would only spoil every offset in the file. */
static void mutate_binary(Input *input, const Input *donor, uint64_t *seed)
{
    size_t width = bit(draw(seed, 4)), at = draw(seed, input->size) / width * width;
    size_t from = draw(seed, donor->size) / width * width;
    Span field = {at, min_u64(width, input->size - at)};
    uint64_t value = 0;
    memcpy(&value, input->bytes + at, field.length);
    switch (draw(seed, 16) / 3) {
    case 0: value ^= bit(draw(seed, 8 * width)); break;
    case 1: value += draw(seed, 33) - 16; break;
    case 2: value = draw_number(seed); break;
    case 3: value = draw(seed, UINT32_MAX) * 0x9e3779b97f4a7c15; break;
    case 4: memcpy(&value, donor->bytes + from, min_u64(width, donor->size - from)); break;
    default: input->size = at + 1; return;
    }
    replace(input, field, &value, field.length);
}

void mutate(Input *input, const Input *donor, bool is_text, uint64_t *seed)
{
    if (input->size && donor->size)
        (is_text ? mutate_text : mutate_binary)(input, donor, seed);
}
