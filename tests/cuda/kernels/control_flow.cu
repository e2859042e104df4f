// Divergence and reconvergence, and the values that must survive them.
#include "../check.h"

HOST_DEVICE uint32_t nested_branches(uint32_t id)
{
    uint32_t x = scramble(id), kept = x * 3;
    if (id & 1) {
        if (id & 2)
            x = id & 4 ? x / (id + 1) : scramble(x);
        else
            for (uint32_t i = 0; i < id % 5; i++)
                x = scramble(x + i);
    } else if (id % 3 == 0) {
        if (x & 8)
            return kept % (id + 7);
        x = scramble(x ^ kept);
    }
    return x + kept;
}

HOST_DEVICE uint32_t breaks_and_continues(uint32_t id)
{
    uint32_t sum = 0;
    for (uint32_t i = 0; i < id % 7 + 1; i++) {
        if ((id + i) % 3 == 0)
            continue;
        for (uint32_t j = 0;; j++) {
            sum = scramble(sum + id + j);
            if (sum % 4 == 0 || j == 5)
                break;
            if (sum % 29 == 0)
                return ~sum;
        }
        if (sum % 5 == 0)
            break;
    }
    return sum;
}

// A loop with two entries has no single header.
HOST_DEVICE uint32_t irreducible_loop(uint32_t id)
{
    uint32_t x = id, rounds = id % 6;
    if (id & 8)
        goto second;
first:
    x = scramble(x);
    if (x % 11 == 0)
        goto done;
second:
    x = x * 5 + rounds;
    if (rounds-- > 0)
        goto first;
done:
    return x ^ rounds;
}

HOST_DEVICE uint32_t switch_with_fallthrough(uint32_t id)
{
    uint32_t x = id;
    for (uint32_t i = 0; i < id % 4 + 1; i++)
        switch (scramble(x) % 9) {
        case 0: x += 11; [[fallthrough]];
        case 1: x *= 3; break;
        case 2: x = scramble(x); continue;
        case 3: return x ^ 0x55;
        case 4: x /= i + 2; [[fallthrough]];
        case 5: x -= i; [[fallthrough]];
        case 6: x = x << 3 | x >> 29; break;
        default: x = ~x;
        }
    return x;
}

// The compiler decides whether a switch becomes brx.idx; this one always does.
__device__ uint32_t jump_table(uint32_t id)
{
    uint32_t x = id;
    asm("{ TABLE: .branchtargets ADD, DOUBLE, END, ADD, FLIP;\n"
        "brx.idx %1, TABLE;\n"
        "ADD: add.u32 %0, %0, 100;\n"
        "DOUBLE: shl.b32 %0, %0, 1; bra END;\n"
        "FLIP: not.b32 %0, %0;\n"
        "END: }"
        : "+r"(x)
        : "r"(id % 5));
    return x;
}

// Each copy's source changes while the copy is still live.
HOST_DEVICE uint32_t rotating_copies(uint32_t id)
{
    uint32_t a = id, b = scramble(id), c = 7, before = 0;
#pragma unroll 1
    for (uint32_t i = 0; i < id % 9; i++) {
        before = a;
        a = b;
        b = c;
        c = before + (b & 1 ? i : 0);
    }
    return a + 3 * b + 5 * c + 7 * before;
}

// A guarded write keeps the old value in the other lanes, so the first write is not dead.
__device__ uint32_t guarded_writes(uint32_t id)
{
    uint32_t result;
    asm("{ .reg .pred odd; .reg .b32 x, copy;\n"
        "and.b32 x, %1, 1; setp.ne.u32 odd, x, 0;\n"
        "mov.u32 x, 5; mov.u32 copy, x; @odd mov.u32 x, %1; @!odd add.u32 copy, copy, 1;\n"
        "@odd setp.lt.u32 odd, %1, 40; @odd add.u32 x, x, 1000;\n"
        "mad.lo.u32 %0, copy, 10000, x; }"
        : "=r"(result)
        : "r"(id));
    return result;
}

// Lanes that leave early hold their values while the others go on using temporaries.
HOST_DEVICE uint64_t many_live_values(uint32_t id)
{
    uint64_t values[24], sum = 0;
#pragma unroll
    for (uint32_t i = 0; i < 24; i++)
        values[i] = uint64_t(scramble(id + i)) << i;
#pragma unroll 1
    for (uint32_t round = 0; round < id % 5; round++) {
#pragma unroll
        for (uint32_t i = 0; i < 24; i++)
            if ((id + round) >> i % 3 & 1)
                values[i] += values[(i + 7) % 24] >> 3;
    }
#pragma unroll
    for (uint32_t i = 0; i < 24; i++)
        sum = sum * 31 + values[i];
    return sum;
}

__global__ void early_exits(uint32_t *counts)
{
    volatile uint32_t *count = &counts[thread_index()];
    for (uint32_t i = 0; i < 6; i++) {
        if (i == threadIdx.x % 8)
            asm volatile("exit;");
        *count = i + 1;
    }
}

enum Flow { NEXT, BREAK, CONTINUE, RETURN };

struct State {
    uint32_t values[4];
};

// A tree of statements that the seed chooses at compile time.
template <uint32_t seed, int depth> HOST_DEVICE __forceinline__ Flow statement(State &state)
{
    constexpr uint32_t choice = scramble(seed), left = scramble(choice), right = scramble(left);
    uint32_t &x = state.values[choice >> 8 & 3], &y = state.values[((choice >> 8) + 1 + choice % 3) & 3];
    if constexpr (depth == 0) {
        uint32_t old = x;
        x = x * (left | 1) + (y >> 7);
        y = choice & 64 ? old : y ^ right;
        return choice & 128 && x >> 30 == 0 ? Flow(choice % 3 + 1) : NEXT;
    } else if constexpr (choice % 3 == 0) {
        Flow flow = statement<left, depth - 1>(state);
        return flow == NEXT ? statement<right, depth - 1>(state) : flow;
    } else if constexpr (choice % 3 == 1) {
        return (x ^ y) & 0x1000 ? statement<left, depth - 1>(state) : statement<right, depth - 1>(state);
    } else {
#pragma unroll 1
        for (uint32_t rounds = (x >> 20) % 3 + 1; rounds > 0; rounds--) {
            Flow flow = statement<left, depth - 1>(state);
            if (flow == NEXT)
                flow = statement<right, depth - 1>(state);
            if (flow == RETURN)
                return RETURN;
            if (flow == BREAK)
                break;
        }
        return NEXT;
    }
}

template <uint32_t seed> HOST_DEVICE uint32_t random_program(uint32_t id)
{
    State state = {{scramble(id), scramble(id + 1000), scramble(id + 2000), scramble(id + 3000)}};
    uint32_t digest = statement<seed, 4>(state);
    for (uint32_t value : state.values)
        digest = digest * 31 + value;
    return digest;
}

template <uint32_t... seeds> void check_random_programs() { (CHECK_LIKE_HOST(random_program<seeds>), ...); }

int main()
{
    CHECK_LIKE_HOST(nested_branches);
    CHECK_LIKE_HOST(breaks_and_continues);
    CHECK_LIKE_HOST(irreducible_loop);
    CHECK_LIKE_HOST(switch_with_fallthrough);
    CHECK_LIKE_HOST(rotating_copies);
    CHECK_LIKE_HOST(many_live_values);
    CHECK_FUNCTION(jump_table, i % 5 == 1 ? 2 * i : i % 5 == 2 ? i : i % 5 == 4 ? ~i : 2 * (i + 100));
    CHECK_FUNCTION(guarded_writes, i % 2 ? 50000 + i + (i < 40 ? 1000 : 0) : 60005);
    check_random_programs<1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12>();

    DeviceArray<uint32_t> counts(80);
    early_exits<<<1, 80>>>(counts);
    CHECK_EACH(counts, i % 8 < 6 ? i % 8 : 6);
    return verdict();
}
