// Chains of dependent operations on one SM. One warp shows an operation's latency, and 32 warps the lanes
// that the SM finishes in a cycle.
#include "micro.h"

constexpr int UNROLL = 64;

// Name, type, its constraint letter, and the count and code of the operations in one link of the chain.
// An assembler would merge a chain of additions or of exclusive ors, so `int` alternates the two.
#define OPERATIONS(X)                                                     \
    X(int, unsigned, "r", 2, "add.u32 %0, %0, %1; xor.b32 %0, %0, %1;")   \
    X(int_mul, unsigned, "r", 1, "mad.lo.u32 %0, %0, %0, %1;")            \
    X(fp32, float, "f", 1, "fma.rn.f32 %0, %0, %1, %1;")                  \
    X(fp64, double, "d", 1, "fma.rn.f64 %0, %0, %1, %1;")                 \
    X(sfu, float, "f", 1, "rsqrt.approx.ftz.f32 %0, %0;")                 \
    X(convert, unsigned, "r", 1, "cvt.rz.f32.u32 %0, %0;")                \
    X(shuffle, unsigned, "r", 1, "shfl.sync.bfly.b32 %0, %0, 1, 31, -1;") \
    X(div_u32, unsigned, "r", 1, "div.u32 %0, %1, %0;")                   \
    X(div_f32, float, "f", 1, "div.rn.f32 %0, %1, %0;")                   \
    X(sqrt_f32, float, "f", 1, "sqrt.rn.f32 %0, %0;")                     \
    X(div_f64, double, "d", 1, "div.rn.f64 %0, %1, %0;")

#define AS_KERNEL(name, Type, letter, operations, code)                                           \
    __global__ void chain_##name(Timing *timing, int iterations, Type operand)                    \
    {                                                                                             \
        time_block(timing, iterations, Type(threadIdx.x + 1), [=](Type value) {                   \
            _Pragma("unroll") for (int i = 0; i < UNROLL / operations;                            \
                                   i++) asm volatile(code : "+" letter(value) : letter(operand)); \
            return value;                                                                         \
        });                                                                                       \
    }
OPERATIONS(AS_KERNEL)

template <class T> void measure(const char *name, void (*chain)(Timing *, int, T), int iterations)
{
    // Keeps floating-point chains finite, and integer quotients above zero.
    T operand = T(0.5) ? T(0.5) : T(1000003);
    auto cycles_per_operation = [&](int threads) {
        auto launch = [&](Timing *timing) { chain<<<1, threads>>>(timing, iterations, operand); };
        return cycles_of(launch) / (iterations * UNROLL);
    };
    double latency = cycles_per_operation(32);
    std::printf("%s,%.2f,%.2f\n", name, latency, 1024 / cycles_per_operation(1024));
}

int main(int argc, char **argv)
{
    Arguments arguments(argc, argv, "[OPERATIONS]");
    int iterations = (arguments.at(0, 8192) + UNROLL - 1) / UNROLL;
    std::puts("operation,latency_cycles,lanes_per_cycle");
#define AS_MEASUREMENT(name, ...) measure(#name, chain_##name, iterations);
    OPERATIONS(AS_MEASUREMENT)
}
