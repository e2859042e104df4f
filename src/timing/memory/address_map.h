/* Where a line lives. Memory is dealt out to the channels in chunks of dram.interleave bytes, and a channel's
 * lines to its slices one by one. Each step uses spread(), so any count works and strides do not collide. A
 * channel numbers its own lines densely, so the chunks of a contiguous buffer fill whole DRAM rows. */
#pragma once

#include "base/config.h"
#include "timing/memory/tags.h"

typedef struct {
    Divisor channels, slices_per_channel;
    unsigned sides;
    unsigned chunk_shift; /* log2 of the lines in a chunk */
} AddressMap;

static inline AddressMap address_map(const Config *config)
{
    return (AddressMap){divisor_of(config->dram_channels), divisor_of(config->l2_slices_per_channel),
                        (uint32_t)config->l2_sides, highest_bit(config->dram_interleave / LINE_BYTES)};
}

/* A line's number within its channel. */
static inline uint64_t map_channel_line(const AddressMap *map, uint64_t line)
{
    uint64_t chunk = line >> map->chunk_shift;
    return line - ((chunk - quotient(chunk, &map->channels)) << map->chunk_shift);
}

static inline unsigned map_channel(const AddressMap *map, uint64_t line)
{
    return spread(line >> map->chunk_shift, &map->channels);
}

/* With two sides, even channels and cores are on one, and odd ones on the other. Channels face each other in
 * pairs, and a last one that is left over is near to all. */
static inline unsigned map_near_channel(const AddressMap *map, unsigned channel, unsigned core)
{
    unsigned near = channel ^ ((channel ^ core) & (map->sides - 1));
    return near < map->channels.value ? near : channel;
}

/* The slice of this channel that a line goes to. Slices are numbered over the whole GPU, channel by channel.
 */
static inline unsigned map_slice(const AddressMap *map, uint64_t line, unsigned channel)
{
    const Divisor *slices = &map->slices_per_channel;
    return slices->value == 1 ? channel
                              : channel * slices->value + spread(map_channel_line(map, line), slices);
}
