/* Runs on the random configurations. It diverges, meets at barriers, and uses every kind of memory. */
constant uint primes[8] = {2, 3, 5, 7, 11, 13, 17, 19};

KERNEL(everything)
{
    LOCAL_ARRAY uint board[MAX_GROUP], bins[4];
    uint id = get_global_id(0), lane = get_local_id(0), size = get_local_size(0);
    uint value = in[id] + argument, history[24];
    for (uint i = lane; i < 4; i += size)
        bins[i] = 0;
    for (uint i = 0; i < 24; i++)
        history[i] = value >> i;

    for (uint round = 0; round < 2 + get_group_id(0) % 2; round++) {
        board[lane] = value;
        OWN(uint)[round] = value;
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        uint neighbour = id - lane + (lane + 37) % size;
        value += board[value % size] + out[neighbour * OWN_WORDS + round];
        for (uint trip = 0; trip < (value & 7); trip++) {
            if (value & 16) {
                history[value % 24] += in[(value >> 8) % IN_WORDS];
                atomic_add(bins + trip % 4, value);
            } else if (value % 5 == 0) {
                break;
            }
            value = value * primes[trip] + history[(value >> 4) % 24];
        }
        atomic_xor(SHARED(uint) + value % 64 * 8, value);
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    SHARED(uchar)[4 * MAX_ITEMS + id] = bins[lane % 4];
    if (value % 3 == 0)
        return;
    atomic_max(SHARED(uint) + 1, value >> 1);
#ifdef __R600__ /* whose compiler cannot return the result */
    uint old = OWN(uint)[4];
    atomic_add(OWN(uint) + 4, value);
#else
    uint old = atomic_add(OWN(uint) + 4, value);
#endif
    value ^= old;
    OWN(uint)[8 + lane % 8] = (uint)(rint((float)(value & 0xffff) * 0.75f)) + value / (lane + 1);
}
