// cuRAND's device API against the generators' published definitions, run on the host. Needs -arch=sm_80.
#include <array>
#include <cmath>

#include <curand_kernel.h>

#include "inputs.h"

constexpr unsigned threads = 70, draws = 12;
constexpr unsigned long long seed = 0x0123456789abcdef;

// Philox4x32-10, of Salmon, Moraes, Dror and Shaw: the word at a position in a sequence.
static uint32_t philox(uint32_t sequence, uint32_t position)
{
    std::array<uint32_t, 4> words = {position / 4, 0, sequence, 0};
    uint32_t key[2] = {uint32_t(seed), uint32_t(seed >> 32)};
    for (int round = 0; round < 10; round++) {
        uint64_t first = 0xd2511f53ull * words[0], second = 0xcd9e8d57ull * words[2];
        words = {uint32_t(second >> 32) ^ words[1] ^ key[0], uint32_t(second),
                 uint32_t(first >> 32) ^ words[3] ^ key[1], uint32_t(first)};
        key[0] += 0x9e3779b9;
        key[1] += 0xbb67ae85;
    }
    return words[position % 4];
}

// Marsaglia's xorwow.
static uint32_t step(curandStateXORWOW &state)
{
    uint32_t *v = state.v, oldest = v[0] ^ v[0] >> 2;
    std::copy(v + 1, v + 5, v);
    v[4] ^= v[4] << 4 ^ oldest ^ oldest << 1;
    return v[4] + (state.d += 362437);
}

// L'Ecuyer's MRG32k3a, as a number in (0, 1].
static double step(curandStateMRG32k3a &state)
{
    auto advance = [](unsigned *history, long long next, long long modulus) {
        std::copy(history + 1, history + 3, history);
        return (long long)(history[2] = (next % modulus + modulus) % modulus);
    };
    constexpr long long m1 = 4294967087, m2 = 4294944443;
    long long first = advance(state.s1, 1403580LL * state.s1[1] - 810728LL * state.s1[0], m1);
    long long second = advance(state.s2, 527612LL * state.s2[2] - 1370589LL * state.s2[0], m2);
    return double(first > second ? first - second : first - second + m1) / m1;
}

__global__ void draw_philox(unsigned *words, float *normals)
{
    curandStatePhilox4_32_10 state;
    curand_init(seed, threadIdx.x, 0, &state);
    for (unsigned i = 0; i < draws; i++)
        words[threadIdx.x * draws + i] = curand(&state);
    normals[threadIdx.x] = curand_normal(&state);
}

static void counter_based()
{
    DeviceArray<unsigned> words(threads * draws);
    DeviceArray<float> normals(threads);
    draw_philox<<<1, threads>>>(words, normals);
    CHECK_EACH(words, philox(i / draws, i % draws));

    // The Box-Muller transform of the next two words.
    std::vector<float> got = normals.read();
    for (unsigned i = 0; i < threads; i++) {
        double radius = (philox(i, draws) + 0.5) * 0x1p-32, turn = (philox(i, draws + 1) + 0.5) * 0x1p-32;
        CHECK_EQUAL(std::abs(got[i] - std::sqrt(-2 * std::log(radius)) * std::sin(2 * M_PI * turn)) < 1e-4,
                    true);
    }
}

// The threads share one sequence, and each jumps to its own part by powers of a matrix.
template <class State, class T> __global__ void draw_by_jumping(State *start, T *numbers)
{
    State state;
    curand_init(seed, 3, threadIdx.x * draws, &state);
    if (threadIdx.x == 0)
        *start = state;
    for (unsigned i = 0; i < draws; i++) {
        if constexpr (std::is_integral_v<T>)
            numbers[threadIdx.x * draws + i] = curand(&state);
        else
            numbers[threadIdx.x * draws + i] = curand_uniform_double(&state);
    }
}

// The host gets to the same numbers a step at a time.
template <class State, class T> static void recurrence()
{
    DeviceArray<State> start(1);
    DeviceArray<T> numbers(threads * draws);
    draw_by_jumping<State, T><<<1, threads>>>(start, numbers);
    State state = start.read()[0];
    std::vector<T> got = numbers.read();
    CHECK_EQUAL(got[0] != got[1], true);
    for (T number : got)
        if (!CHECK_EQUAL(std::abs(double(number) - step(state)) < 1e-15, true))
            break;
}

__global__ void draw_sobol(unsigned *directions, unsigned *points)
{
    curandStateSobol32 state;
    curand_init(directions, threadIdx.x * draws, &state);
    for (unsigned i = 0; i < draws; i++)
        points[threadIdx.x * draws + i] = curand(&state);
}

// A Sobol point combines the directions that its index's Gray code selects.
static void quasirandom()
{
    std::vector<unsigned> directions = random_items<unsigned>(32, 0, ~0u), wanted(threads * draws);
    for (unsigned i = 0; i < wanted.size(); i++)
        for (unsigned bit = 0; bit < 32; bit++)
            wanted[i] ^= (i ^ i >> 1) >> bit & 1 ? directions[bit] : 0;
    DeviceArray<unsigned> input(directions), points(threads * draws);
    draw_sobol<<<1, threads>>>(input, points);
    CHECK_SAME(points.read(), wanted);
}

int main()
{
    counter_based();
    recurrence<curandStateXORWOW, unsigned>();
    recurrence<curandStateMRG32k3a, double>();
    quasirandom();
    return verdict();
}
