// Programs of many launches, for CUDA and HIP: long PROGRAM COUNT [SIZE].
// Each prints a checksum of its results, and the time between two events around its launches.
#include <map>
#include <string>
#include <utility>

#include "workload.h"

#ifdef __HIPCC__
#define API(name) hip##name
#else
#define API(name) cuda##name
#endif

enum { BLOCK = 256, TILE = 16 };

static int count, size;
static unsigned long long checksum;

static int blocks(int threads) { return (threads + BLOCK - 1) / BLOCK; }
__device__ static int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

static void add_to_checksum(const void *device, int words)
{
    for (unsigned word : to_host(static_cast<const unsigned *>(device), words))
        checksum = checksum * 1000003 + word;
}

template <class T> static T *zeros(int length) { return to_device(std::vector<T>(length)); }

__global__ void relax(int side, const float *from, float *to)
{
    int x = blockIdx.x * TILE + threadIdx.x, y = blockIdx.y * TILE + threadIdx.y, at = y * side + x;
    if (x > 0 && y > 0 && x < side - 1 && y < side - 1)
        to[at] = 0.25f * (from[at - 1] + from[at + 1] + from[at - side] + from[at + side]);
}

static void stencil()
{
    float *from = to_device(random_floats(size * size)), *to = zeros<float>(size * size);
    for (int step = 0; step < count; step++, std::swap(from, to))
        relax<<<dim3(size / TILE, size / TILE), dim3(TILE, TILE)>>>(size, from, to);
    add_to_checksum(from, size * size);
}

__global__ void accumulate(int length, const unsigned *x, unsigned *y)
{
    for (int at = thread_index(); at < length; at += gridDim.x * BLOCK)
        y[at] += 3 * x[at] + 1;
}

// Few work-groups, each of which strides through the whole of two vectors.
static void vectors()
{
    unsigned *x = zeros<unsigned>(size), *y = zeros<unsigned>(size);
    for (int step = 0; step < count; step++, std::swap(x, y))
        accumulate<<<160, BLOCK>>>(size, x, y);
    add_to_checksum(x, size);
}

namespace solver
{
__global__ void multiply(int rows, const int *first, const int *columns, const unsigned *x, unsigned *y)
{
    int row = thread_index();
    unsigned sum = 1;
    for (int at = first[row]; at < first[row + 1]; at++)
        sum += x[columns[at]];
    y[row] = sum;
}

__global__ void dot(const unsigned *x, const unsigned *y, unsigned *result)
{
    __shared__ unsigned sums[BLOCK];
    sums[threadIdx.x] = x[thread_index()] * y[thread_index()];
    for (int half = BLOCK / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            sums[threadIdx.x] += sums[threadIdx.x + half];
    }
    if (threadIdx.x == 0)
        atomicAdd(result, sums[0]);
}

template <int Step> __global__ void update(unsigned factor, const unsigned *y, unsigned *x)
{
    x[thread_index()] += factor * y[thread_index()] + Step;
}
} // namespace solver

struct Graph {
    int *first, *edges;
};

static Graph random_graph(int nodes, int most_edges)
{
    std::vector<int> first{0}, edges;
    for (int node = 0; node < nodes; node++) {
        for (int degree = 1 + next_random() % most_edges; degree > 0; degree--)
            edges.push_back(next_random() % nodes);
        first.push_back(int(edges.size()));
    }
    return {to_device(first), to_device(edges)};
}

// Four launches and a copy to the host in each iteration.
static void solve()
{
    Graph matrix = random_graph(size, 15);
    unsigned *x = zeros<unsigned>(size), *y = zeros<unsigned>(size), *result = zeros<unsigned>(1);
    for (int step = 0; step < count / 4; step++) {
        solver::multiply<<<blocks(size), BLOCK>>>(size, matrix.first, matrix.edges, x, y);
        solver::dot<<<blocks(size), BLOCK>>>(x, y, result);
        unsigned factor = to_host(result, 1)[0];
        solver::update<1><<<blocks(size), BLOCK>>>(factor, y, x);
        solver::update<2><<<blocks(size), BLOCK>>>(factor, x, y);
    }
    add_to_checksum(y, size);
}

// Power iteration: products of a sparse matrix, with a row to each thread, and a vector.
static void sparse()
{
    Graph matrix = random_graph(size, 47);
    unsigned *x = zeros<unsigned>(size), *y = zeros<unsigned>(size);
    for (int step = 0; step < count; step++, std::swap(x, y))
        solver::multiply<<<blocks(size), BLOCK>>>(size, matrix.first, matrix.edges, x, y);
    add_to_checksum(x, size);
}

__global__ void flip(int side, const float *from, float *to)
{
    int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
    to[x * side + y] = from[y * side + x] + 1;
}

// Each lane stores to a line of its own.
static void transposes()
{
    float *from = to_device(random_floats(size * size)), *to = zeros<float>(size * size);
    for (int step = 0; step < count; step++, std::swap(from, to))
        flip<<<dim3(size / 32, size / 8), dim3(32, 8)>>>(size, from, to);
    add_to_checksum(from, size * size);
}

__global__ void expand(const int *first, const int *edges, int *level, int current, int *grew)
{
    int node = thread_index();
    if (level[node] != current)
        return;
    for (int edge = first[node]; edge < first[node + 1]; edge++) {
        if (level[edges[edge]] < 0) {
            level[edges[edge]] = current + 1;
            *grew = 1;
        }
    }
}

// From one root after another, with a launch for each level.
static void search()
{
    Graph graph = random_graph(size, 7);
    int *level = zeros<int>(size), *grew = zeros<int>(1);
    for (int launches = 0; launches < count;) {
        CHECK(API(Memset)(level, 0xff, size * sizeof(int)));
        CHECK(API(Memset)(level + next_random() % size, 0, sizeof(int)));
        for (int current = 0; launches < count && (!current || to_host(grew, 1)[0]); current++, launches++) {
            CHECK(API(Memset)(grew, 0, sizeof(int)));
            expand<<<blocks(size), BLOCK>>>(graph.first, graph.edges, level, current, grew);
        }
        add_to_checksum(level, size);
    }
}

__global__ void eliminate(int side, int pivot, unsigned *matrix)
{
    int row = pivot + 1 + thread_index() / side, column = thread_index() % side;
    if (row < side && column > pivot)
        matrix[row * side + column] -= matrix[row * side + pivot] * matrix[pivot * side + column];
}

// The grid and the work shrink with every launch.
static void shrink()
{
    unsigned *matrix = reinterpret_cast<unsigned *>(to_device(random_floats(size * size)));
    for (int step = 0; step < count; step++) {
        int pivot = int((long long)step * (size - 1) / count);
        eliminate<<<blocks((size - 1 - pivot) * size), BLOCK>>>(size, pivot, matrix);
    }
    add_to_checksum(matrix, size * size);
}

__global__ void product(int side, const float *a, const float *b, float *c)
{
    __shared__ float left[TILE][TILE], right[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
    float sum = 0;
    for (int tile = 0; tile < side; tile += TILE) {
        left[y][x] = a[row * side + tile + x];
        right[y][x] = b[(tile + y) * side + column];
        __syncthreads();
        for (int k = 0; k < TILE; k++)
            sum += left[y][k] * right[k][x];
        __syncthreads();
    }
    c[row * side + column] += sum;
}

static void products()
{
    float *a = to_device(random_floats(size * size)), *c = zeros<float>(size * size);
    for (int step = 0; step < count; step++)
        product<<<dim3(size / TILE, size / TILE), dim3(TILE, TILE)>>>(size, a, a, c);
    add_to_checksum(c, size * size);
}

__global__ void stir(unsigned *words, int length, int stride, int rounds)
{
    unsigned *word = &words[(long long)thread_index() * stride % length], value = *word;
    for (int round = 0; round < rounds; round++)
        value = value * value + 12345;
    *word = value + 1;
}

// One kernel and one geometry. Now and then a launch has more work, scatters its accesses, or finds no data
// in the L2.
static void surprises()
{
    enum { COLD_BUFFERS = 64 };
    unsigned *words = zeros<unsigned>(size), *cold;
    CHECK(API(Malloc)(&cold, size_t(COLD_BUFFERS) * size * sizeof *cold));
    for (int step = 0, next_cold = 0; step < count; step++) {
        unsigned *buffer = step % 17 == 16 ? cold + size_t(next_cold++ % COLD_BUFFERS) * size : words;
        stir<<<blocks(size), BLOCK>>>(buffer, size, step % 23 == 22 ? 33 : 1, step % 37 == 36 ? 400 : 4);
    }
    add_to_checksum(words, size);
}

// Pairs of launches that run side by side, and then one alone.
static void concurrent()
{
    API(Stream_t) streams[2];
    unsigned *words[2];
    for (int i = 0; i < 2; i++) {
        CHECK(API(StreamCreate)(&streams[i]));
        words[i] = zeros<unsigned>(size);
    }
    for (int step = 0; step < count / 3; step++) {
        for (int i = 0; i < 2; i++)
            stir<<<blocks(size), BLOCK, 0, streams[i]>>>(words[i], size, 1, 64);
        stir<<<blocks(size), BLOCK>>>(words[0], size, 1, 64);
    }
    add_to_checksum(words[0], size);
    add_to_checksum(words[1], size);
}

// The rest do little but call the API, `count` times.

static void launches()
{
    unsigned *word = zeros<unsigned>(1);
    for (int i = 0; i < count; i++)
        stir<<<1, 1>>>(word, 1, 1, 1);
    add_to_checksum(word, 1);
}

static void allocations()
{
    std::vector<unsigned *> all(count);
    for (int i = 0; i < count; i++) {
        CHECK(API(Malloc)(&all[i], 4 + i % 1024 * 4));
        stir<<<1, 1>>>(all[i], 1, 1, 1);
    }
    for (unsigned *words : all)
        CHECK(API(Free)(words));
}

static void pooled()
{
    std::vector<unsigned *> all(count);
    for (unsigned *&word : all) {
        CHECK(API(MallocAsync)(reinterpret_cast<void **>(&word), sizeof *word, 0));
        stir<<<1, 1>>>(word, 1, 1, 1);
    }
    for (unsigned *word : all)
        CHECK(API(FreeAsync)(word, 0));
}

static void events()
{
    unsigned *word = zeros<unsigned>(1);
    std::vector<API(Event_t)> all(count);
    for (API(Event_t) & event : all) {
        CHECK(API(EventCreate)(&event));
        stir<<<1, 1>>>(word, 1, 1, 1);
        CHECK(API(EventRecord)(event, 0));
    }
    for (API(Event_t) event : all) {
        CHECK(API(EventSynchronize)(event));
        CHECK(API(EventDestroy)(event));
    }
}

static void streams()
{
    unsigned *words = zeros<unsigned>(count);
    std::vector<API(Stream_t)> all(count);
    for (int i = 0; i < count; i++) {
        CHECK(API(StreamCreate)(&all[i]));
        stir<<<1, 1, 0, all[i]>>>(words + i, 1, 1, 1);
        if (i % 16 == 0)
            CHECK(API(Memset)(words + i, 0, sizeof *words));
    }
    for (API(Stream_t) stream : all)
        CHECK(API(StreamDestroy)(stream));
}

// Allocates `count` MiB, and uses `size` MiB spread over it.
static void memory()
{
    enum { MIB_WORDS = 1 << 18 };
    unsigned *words;
    CHECK(API(Malloc)(&words, size_t(count) << 20));
    for (int part = 0; part < size; part += 4)
        stir<<<blocks(4 * MIB_WORDS), BLOCK>>>(words + size_t(part) * (count / size) * MIB_WORDS,
                                               4 * MIB_WORDS, 1, 1);
    CHECK(API(Free)(words));
}

int main(int argc, char **argv)
{
    std::map<std::string, void (*)()> programs = {
        {"stencil", stencil},         {"vectors", vectors},       {"solve", solve},
        {"search", search},           {"shrink", shrink},         {"products", products},
        {"surprises", surprises},     {"concurrent", concurrent}, {"launches", launches},
        {"allocations", allocations}, {"pooled", pooled},         {"events", events},
        {"streams", streams},         {"memory", memory},         {"sparse", sparse},
        {"transposes", transposes}};
    count = std::atoi(argv[2]);
    size = argc > 3 ? std::atoi(argv[3]) : 0;
    API(Event_t) start, end;
    float milliseconds;
    CHECK(API(EventCreate)(&start));
    CHECK(API(EventCreate)(&end));
    CHECK(API(EventRecord)(start, 0));
    programs.at(argv[1])();
    CHECK(API(EventRecord)(end, 0));
    CHECK(API(EventSynchronize)(end));
    CHECK(API(EventElapsedTime)(&milliseconds, start, end));
    std::printf("%llx %g\n", checksum, milliseconds);
}
