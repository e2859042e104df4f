/* Where a line lives. Memory is dealt out to the channels in chunks of dram.interleave bytes, and a channel's
 * lines to its slices one by one. Each step uses spread(), so any count works and strides do not collide. A
 * channel numbers its own lines densely, so the chunks of a contiguous buffer fill whole DRAM rows. */
#pragma once

#include "base/config.h"
#include "timing/memory/tags.h"

typedef struct {
    Divisor channels, slices_per_channel;
    Sets sets; /* of a slice */
    unsigned sides;
    unsigned chunk_shift; /* log2 of the lines in a chunk */
} AddressMap;

static inline uint64_t slice_lines(const Config *config)
{
    return config->l2_size / LINE_BYTES / (config->dram_channels * config->l2_slices_per_channel);
}

static inline AddressMap address_map(const Config *config)
{
    return (AddressMap){
        divisor_of(config->dram_channels), divisor_of(config->l2_slices_per_channel),
        sets_for(slice_lines(config), (unsigned)config->l2_ways, (Indexing)config->l2_indexing),
        (uint32_t)config->l2_sides, highest_bit(config->dram_interleave / LINE_BYTES)};
}

/* A line's number within its channel. */
ALWAYS_INLINE uint64_t map_channel_line(const AddressMap *map, uint64_t line)
{
    uint64_t chunk = line >> map->chunk_shift;
    return line - ((chunk - quotient(chunk, &map->channels)) << map->chunk_shift);
}

ALWAYS_INLINE unsigned map_channel(const AddressMap *map, uint64_t line)
{
    return spread(line >> map->chunk_shift, &map->channels);
}

/* With two sides, even channels and cores are on one, and odd ones on the other. Channels face each other in
 * pairs, and a last one that is left over is near to all. */
ALWAYS_INLINE unsigned map_near_channel(const AddressMap *map, unsigned channel, unsigned core)
{
    unsigned near = channel ^ ((channel ^ core) & (map->sides - 1));
    return near < map->channels.value ? near : channel;
}

/* The slice of this channel that a line goes to. Slices are numbered over the whole GPU, channel by channel.
 */
ALWAYS_INLINE unsigned map_slice(const AddressMap *map, uint64_t line, unsigned channel)
{
    const Divisor *slices = &map->slices_per_channel;
    return slices->value == 1 ? channel
                              : channel * slices->value + spread(map_channel_line(map, line), slices);
}

/* Its set there. A slice holds one of each slices_per_channel consecutive lines of its channel. */
ALWAYS_INLINE uint32_t map_set(const AddressMap *map, uint64_t line)
{
    return set_index(&map->sets, quotient(map_channel_line(map, line), &map->slices_per_channel));
}
