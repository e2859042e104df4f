// Calls that are not inlined: arguments and results of every shape, pointers to functions, and recursion.
#include "../check.h"

#define CALLED HOST_DEVICE __noinline__

CALLED int8_t add_chars(int8_t a, uint8_t b) { return int8_t(a / 2 + b / 3); }
CALLED uint16_t add_shorts(int16_t a, uint16_t b, bool negate)
{
    return uint16_t(negate ? -a / 5 : a / 5 + b / 7);
}
CALLED int64_t add_wide(int8_t a, int64_t b, float c, double d) { return a + b + int64_t(c) + int64_t(d); }

HOST_DEVICE int64_t scalar_arguments(uint32_t id)
{
    uint32_t x = scramble(id);
    int64_t sum = add_chars(int8_t(x), uint8_t(x >> 8)) + add_shorts(int16_t(x), uint16_t(x >> 16), id & 1);
    return add_wide(int8_t(x >> 3), sum * 0x100000001, float(id), -double(x));
}

struct Mixed {
    int8_t small;
    int64_t wide;
    int16_t halves[3];
    float real;
};

CALLED Mixed combine(Mixed a, int8_t between, Mixed b)
{
    return {
        int8_t(a.small + between), a.wide - b.wide, {b.halves[2], a.halves[1], b.halves[0]}, a.real + b.real};
}

HOST_DEVICE int64_t struct_arguments(uint32_t id)
{
    Mixed a = {int8_t(id), int64_t(id) << 35, {int16_t(-id), 2, int16_t(id * 300)}, float(id)};
    Mixed b = combine(a, -3, {1, 2, {3, 4, 5}, 6});
    Mixed c = combine(b, int8_t(id), a);
    return c.small + c.wide + b.wide * 3 + c.halves[0] * 5 + c.halves[1] * 7 + c.halves[2] * 11 + int(c.real);
}

CALLED uint4 stir(uint4 a, uchar4 b, short2 c)
{
    return {a.w + b.x, a.x * b.y, a.y + c.x + b.z, a.z - c.y * b.w};
}
CALLED double2 swap_halves(double2 a) { return {a.y, a.x}; }

HOST_DEVICE uint32_t vector_arguments(uint32_t id)
{
    uint4 v = {id, scramble(id), 3, ~id};
    for (uint32_t i = 0; i < id % 3 + 1; i++)
        v = stir(v, {uint8_t(id), 200, uint8_t(v.y), uint8_t(i)}, {short(v.x), short(-id)});
    double2 pair = swap_halves({double(v.x), double(v.y)});
    return uint32_t(pair.x) + 3 * uint32_t(pair.y) + 5 * v.z + 7 * v.w;
}

struct Table {
    uint32_t items[9];
};

CALLED void increment(uint32_t *value) { ++*value; }

// The callee changes its own copies, through their addresses.
CALLED uint32_t change_copies(Table table, uint32_t index)
{
    increment(&index);
    increment(&table.items[index % 9]);
    return table.items[index % 9] + table.items[index * 5 % 9];
}

HOST_DEVICE uint32_t addresses_of_parameters(uint32_t id)
{
    Table table;
    for (uint32_t i = 0; i < 9; i++)
        table.items[i] = scramble(id + i);
    uint32_t result = change_copies(table, id);
    return result + table.items[(id + 1) % 9];
}

CALLED uint32_t leave_early(uint32_t x)
{
    for (uint32_t i = 0; i < 6; i++) {
        if (x % 3 == 0)
            return x + i;
        x = scramble(x);
    }
    return 1;
}

HOST_DEVICE uint32_t divergent_calls(uint32_t id)
{
    uint32_t kept = scramble(id), x = id;
    if (id & 1)
        x = leave_early(x) + kept;
    else if (id & 2)
        x = leave_early(leave_early(kept)) * id;
    return leave_early(x) ^ kept;
}

CALLED uint32_t add_one(uint32_t x) { return x + 1; }
CALLED uint32_t twice(uint32_t x) { return x * 2; }

__device__ uint32_t (*operations[])(uint32_t) = {add_one, twice, leave_early};

__device__ uint32_t through_a_table(uint32_t id) { return operations[id % 3](operations[id / 3 % 2](id)); }

static uint32_t without_a_table(uint32_t id)
{
    uint32_t x = id / 3 % 2 ? twice(id) : add_one(id);
    return id % 3 == 0 ? add_one(x) : id % 3 == 1 ? twice(x) : leave_early(x);
}

struct Shape {
    uint32_t side;
    HOST_DEVICE explicit Shape(uint32_t length) : side(length) {}
    HOST_DEVICE virtual uint32_t area() const { return side * side; }
    HOST_DEVICE virtual void grow(uint32_t by) { side += by; }
};

struct Triangle : Shape {
    using Shape::Shape;
    HOST_DEVICE uint32_t area() const override { return side * side / 2; }
};

struct Cube : Shape {
    using Shape::Shape;
    HOST_DEVICE uint32_t area() const override { return 6 * side * side; }
    HOST_DEVICE void grow(uint32_t by) override { side += by + area(); }
};

CALLED uint32_t grown_area(Shape *shape)
{
    shape->grow(3);
    return shape->area();
}

HOST_DEVICE uint32_t virtual_calls(uint32_t id)
{
    Shape square(id);
    Triangle triangle(id + 1);
    Cube cube(id + 2);
    Shape *shapes[] = {&square, &triangle, &cube};
    uint32_t area = grown_area(shapes[id % 3]);
    return area + square.side + triangle.side + cube.side;
}

CALLED uint32_t fibonacci(uint32_t n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
HOST_DEVICE uint32_t recursion(uint32_t id) { return fibonacci(id % 9); }

CALLED uint32_t descend_odd(uint32_t depth, const uint32_t *outer);

// Each level reads its caller's frame, and its own again after the call.
CALLED uint32_t descend_even(uint32_t depth, const uint32_t *outer)
{
    uint32_t frame[3] = {outer[depth % 3] + 1, depth, scramble(outer[0])};
    uint32_t below = depth ? descend_odd(depth - 1, frame) : 0;
    return below * 3 + frame[below % 3];
}

CALLED uint32_t descend_odd(uint32_t depth, const uint32_t *outer)
{
    return depth ? scramble(descend_even(depth - 1, outer)) + depth : outer[2];
}

HOST_DEVICE uint32_t mutual_recursion(uint32_t id)
{
    uint32_t frame[3] = {id, id + 1, id + 2};
    return descend_even(id % 7, frame);
}

__device__ __noinline__ void exit_if(bool condition)
{
    if (condition)
        asm volatile("exit;" ::: "memory");
}

__global__ void exit_inside_a_call(volatile uint32_t *steps)
{
    for (uint32_t step = 1; step <= 3; step++) {
        exit_if(threadIdx.x % 4 < step);
        steps[threadIdx.x] = step;
    }
}

int main()
{
    CHECK_LIKE_HOST(scalar_arguments);
    CHECK_LIKE_HOST(struct_arguments);
    CHECK_LIKE_HOST(vector_arguments);
    CHECK_LIKE_HOST(addresses_of_parameters);
    CHECK_LIKE_HOST(divergent_calls);
    CHECK_FUNCTION(through_a_table, without_a_table(i));
    CHECK_LIKE_HOST(virtual_calls);
    CHECK_LIKE_HOST(recursion);
    CHECK_LIKE_HOST(mutual_recursion);

    DeviceArray<uint32_t> steps(40);
    exit_inside_a_call<<<1, 40>>>(steps);
    CHECK_EACH(steps, i % 4);
    return verdict();
}
