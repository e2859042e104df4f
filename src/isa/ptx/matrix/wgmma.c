#include "isa/ptx/matrix/wgmma.h"

#include "exec/footprint.h"
#include "exec/locate.h"
#include "isa/ptx/matrix/movement.h"
#include "isa/ptx/matrix/sums.h"

/* What a descriptor says, in bytes. A tile's lines are `pitch` apart, which is the swizzle's width. */
typedef struct {
    uint32_t start, pitch, phase;
    uint32_t next_step, next_atom;
    unsigned atom_shift; /* 2^this bands lie side by side in one swizzled line */
} Layout;

ALWAYS_INLINE uint32_t descriptor_bytes(uint64_t descriptor, unsigned first_bit)
{
    return (uint32_t)(descriptor >> first_bit & low_bits(14)) * TILE_LINE_BYTES;
}

ALWAYS_INLINE Layout layout_of(const Exec *x, Operand operand, bool is_crossed)
{
    uint64_t descriptor = *(const uint64_t *)operand_lanes(x, operand);
    uint32_t leading = descriptor_bytes(descriptor, 16), stride = descriptor_bytes(descriptor, 32);
    unsigned mode = descriptor >> 62, swizzle_bits = mode ? 4 - mode : 0;
    bool has_wide_atoms = mode && is_crossed;
    return (Layout){.start = descriptor_bytes(descriptor, 0),
                    .pitch = TILE_LINE_BYTES << swizzle_bits,
                    .phase = descriptor >> 49 & 7,
                    .next_step = !mode        ? leading
                                 : is_crossed ? stride
                                              : TILE_LINE_BYTES,
                    .next_atom = has_wide_atoms ? leading : stride,
                    .atom_shift = has_wide_atoms ? swizzle_bits : 0};
}

ALWAYS_INLINE uint32_t tile_address(const Layout *layout, unsigned band, unsigned step)
{
    return layout->start + (band >> layout->atom_shift) * layout->next_atom +
           (band & low_bits_32(layout->atom_shift)) * TILE_LINE_BYTES + step * layout->next_step;
}

/* The swizzle flips an address's bits from 4 up by those from 7 up, less the base offset. */
ALWAYS_INLINE uint32_t line_address(const Layout *layout, uint32_t tile, unsigned line)
{
    uint32_t address = tile + line * layout->pitch;
    return address ^ (((address >> 7) - layout->phase) * TILE_LINE_BYTES & (layout->pitch - 1));
}

ALWAYS_INLINE void read_tile(const Exec *x, const Layout *layout, unsigned band, unsigned step,
                             uint32_t *words)
{
    const uint8_t *shared = x->group->shared;
    uint32_t tile = tile_address(layout, band, step);
    for (unsigned line = 0; line < TILE_LINES; line++, words += LINE_LANES)
        memcpy(words, shared + line_address(layout, tile, line), TILE_LINE_BYTES);
}

static unsigned first_left_band(const Exec *x) { return x->warp->index % WARP_GROUP_WARPS * 2; }

/* No line lies beyond this. */
static uint32_t layout_end(const Layout *layout, unsigned first_band, SharedTiles tiles)
{
    uint32_t last = 0;
    for (unsigned band = first_band; band < first_band + tiles.bands; band++)
        last = (uint32_t)max_u64(last, tile_address(layout, band, tiles.steps - 1U));
    return ((last + (TILE_LINES - 1) * layout->pitch) | (layout->pitch - 1)) + 1;
}

static bool is_in_whole_warp_group(Exec *x)
{
    if (!matrix_warp_is_whole(x))
        return false;
    if (LIKELY((x->warp->index | (WARP_GROUP_WARPS - 1)) < x->group->warp_count))
        return true;
    warp_fault(x, FAULT_ILLEGAL_INSTRUCTION, 0,
               "illegal instruction: wgmma needs a warp-group of 4 warps, and the block's last has %u",
               x->group->warp_count % WARP_GROUP_WARPS);
    return false;
}

void exec_wgmma_operand(Exec *x, const Insn *in)
{
    SharedTiles tiles = {in->variant};
    memset(x->access.lanes, 0, sizeof x->access.lanes);
    x->access.deferred = false;
    if (!is_in_whole_warp_group(x))
        return;
    Layout layout = layout_of(x, in->src[0], tiles.is_crossed);
    unsigned first_band = tiles.is_left ? first_left_band(x) : 0;
    if (!x->footprint && layout_end(&layout, first_band, tiles) <= x->launch->shared_bytes)
        return;
    for (unsigned index = 0; index < tiles.bands * tiles.steps * (unsigned)TILE_LINES; index++) {
        unsigned tile = index / TILE_LINES, lane = index % MATRIX_LANES;
        uint32_t address =
            line_address(&layout, tile_address(&layout, first_band + tile / tiles.steps, tile % tiles.steps),
                         index % TILE_LINES);
        if (!locate(x, lane, SPACE_SHARED, address, TILE_LINE_BYTES, INSN_LOAD, &(Location){0}))
            return;
        touch_lane(x, INSN_LOAD, SPACE_SHARED, lane, address, TILE_LINE_BYTES);
    }
}

ALWAYS_INLINE void find_left(const Exec *x, const Insn *in, Words *room, LeftTiles *tiles)
{
    Product p = {in->variant};
    const Operand *sources = in->src + WGMMA_ACCUMULATORS + in->dst_count;
    for (unsigned index = 0; index < WGMMA_LEFT_REGISTERS; index++) {
        unsigned band = index % 2, step = index / 2;
        tiles->at[band][step] = room[index];
        if (sources + 1 < in->src + in->src_count) {
            copy_words(room[index], operand_lanes(x, sources[index]));
            continue;
        }
        Layout layout = layout_of(x, *sources, p.left_crossed);
        read_tile(x, &layout, first_left_band(x) + band, step, room[index]);
        if (p.left_crossed)
            transpose_tile(room[index]);
    }
}

ALWAYS_INLINE void negate(Left *left, size_t depth)
{
    for (size_t k = 0; k < depth; k++)
        for (size_t row = 0; row < BLOCK_ROWS; row++)
            // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): widen_left has filled this depth
            left->at[k][row] = -left->at[k][row];
}

ALWAYS_INLINE void multiply(Exec *x, const Insn *in, SumFn sum)
{
    Product p = {in->variant};
    _Alignas(HOST_CACHE_LINE) Words left_words[WGMMA_LEFT_REGISTERS], right_words[MOST_STEPS];
    unsigned right_steps = right_fragment(p).steps, registers = p.d == ELEMENT_F16 ? 1 : 2;
    bool has_bits = p.left == ELEMENT_B1, keeps = *(const uint32_t *)operand_lanes(x, in->src[WGMMA_KEEPS]);
    LeftTiles tiles;
    Left left;
    find_left(x, in, left_words, &tiles);
    if (!has_bits)
        widen_left(&left, p, &tiles, operand_lanes(x, in->src[WGMMA_METADATA]));
    if (p.alternative && p.d != ELEMENT_S32)
        negate(&left, right_steps * line_elements(p.right));

    Layout layout = layout_of(x, in->src[WGMMA_RIGHT], p.right_crossed);
    const Operand *c = in->src + WGMMA_ACCUMULATORS, *d = in->dst;
    for (unsigned columns = 0; d < in->src; columns++) {
        Sums sums;
        Right right;
        fetch_rows(x, c, c + (size_t)2 * registers);
        for (unsigned step = 0; step < right_steps; step++)
            read_tile(x, &layout, columns, step, right_words[step]);
        if (has_bits) {
            sum_bits(&sums, p, &tiles, (const uint32_t *[]){right_words[0], right_words[1]});
        } else {
            for (unsigned step = 0; step < right_steps; step++)
                widen_right(&right, p.right, step, right_words[step]);
            sum(&sums, p, &left, &right, p.right_crossed);
        }
        for (size_t band = 0; band < 2; band++, c += registers, d += registers) {
            const uint32_t *old[] = {keeps ? operand_lanes(x, c[0]) : zero_words,
                                     keeps ? operand_lanes(x, c[registers - 1]) : zero_words};
            uint32_t *to[] = {operand_lanes(x, d[0]), operand_lanes(x, d[registers - 1])};
            add_accumulator(p, &sums, band, old, to);
        }
    }
}

PRODUCT_LOOP(products, multiply);

const LaneLoop *wgmma_loop(void) { return &products; }

static bool waits_to_commit(const Warp *warp)
{
    return warp->state == WARP_AT_BARRIER && warp->barrier == BARRIER_WARP_GROUP;
}

void exec_wgmma_commit(Exec *x, const Insn *in)
{
    if (!is_in_whole_warp_group(x))
        return;
    warp_block(x, BARRIER_WARP_GROUP);
    x->warp->barrier_pc = x->warp->pc - 1;
    uint64_t members = low_bits(WARP_GROUP_WARPS) << (x->warp->index & -WARP_GROUP_WARPS);
    FOR_EACH_BIT(index, members)
        if (!waits_to_commit(group_warp(x->group, index)))
            return;
    FOR_EACH_BIT(index, members)
        group_warp(x->group, index)->state = WARP_RUNNING;
    x->group->released |= members;
}

void exec_wgmma_order(Exec *x, const Insn *in) { matrix_warp_is_whole(x); }
