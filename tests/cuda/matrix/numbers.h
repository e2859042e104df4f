// Matrix elements as the host sees them, and data whose sums are exact in any order.
#pragma once

#include "../check.h"

#include <algorithm>
#include <cmath>
#include <string>

struct Type {
    int bits;
    int exponent_bits, fraction_bits; // none for an integer
    bool is_signed;

    bool is_float() const { return exponent_bits != 0; }
    int bias() const { return (1 << (exponent_bits - 1)) - 1; }
    uint64_t mask() const { return bits == 64 ? ~0ull : (1ull << bits) - 1; }
};

namespace types
{
constexpr Type f16{16, 5, 10}, bf16{16, 8, 7}, tf32{32, 8, 10}, e4m3{8, 4, 3}, e5m2{8, 5, 2}, f32{32, 8, 23},
    f64{64, 11, 52}, s8{8, 0, 0, true}, u8{8}, s4{4, 0, 0, true}, u4{4}, b1{1}, s32{32, 0, 0, true};
}

inline double value_of(Type type, uint64_t bits)
{
    bool negative = bits >> (type.bits - 1) & 1;
    if (!type.is_float())
        return double(bits) - (type.is_signed && negative ? std::ldexp(1, type.bits) : 0);
    bits >>= type.bits - 1 - type.exponent_bits - type.fraction_bits;
    uint64_t one = 1ull << type.fraction_bits, fraction = bits % one;
    int top = (1 << type.exponent_bits) - 1, exponent = int(bits / one) & top;
    bool has_infinity = type.exponent_bits != 4;
    double size = exponent == top && (has_infinity || fraction == one - 1)
                      ? (fraction ? NAN : INFINITY)
                      : std::ldexp(double(exponent ? one + fraction : fraction),
                                   std::max(exponent, 1) - type.bias() - type.fraction_bits);
    return negative ? -size : size;
}

inline uint64_t random_bits()
{
    static uint32_t count;
    count += 2;
    return uint64_t(scramble(count)) << 32 | scramble(count + 1);
}

inline uint64_t float_bits(Type type, int biased_exponent, int fraction_bits)
{
    int sign_at = type.bits - 1, exponent_at = sign_at - type.exponent_bits;
    fraction_bits = std::min(fraction_bits, type.fraction_bits);
    return (random_bits() & 1) << sign_at | uint64_t(biased_exponent) << exponent_at |
           random_bits() % (1ull << fraction_bits) << (exponent_at - fraction_bits);
}

// A float from 1/2 to 4 in size with so many bits after the point, or an integer of at most 16 bits.
inline uint64_t tame_bits(Type type, int fraction_bits)
{
    return type.is_float() ? float_bits(type, type.bias() - 1 + int(random_bits() % 3), fraction_bits)
                           : random_bits() & type.mask() & 0xffff;
}

// An element's place in memory or in a lane's registers.
inline uint64_t get_element(const void *data, Type type, size_t index)
{
    uint64_t bits = 0;
    std::memcpy(&bits, (const char *)data + index * type.bits / 8, (type.bits + 7) / 8);
    return bits >> index * type.bits % 8 & type.mask();
}

inline void set_element(void *data, Type type, size_t index, uint64_t bits)
{
    for (size_t bit = 0, at = index * type.bits; bit < size_t(type.bits); bit++, at++) {
        uint8_t &byte = ((uint8_t *)data)[at / 8];
        byte = uint8_t((byte & ~(1 << at % 8)) | (bits >> bit & 1) << at % 8);
    }
}

inline bool check_value(const std::string &what, int index, double got, double wanted)
{
    return (std::isnan(got) && std::isnan(wanted)) || check_equal(0, what.c_str(), index, got, wanted);
}
