/* Comes before each kernel that compare.c runs. It makes the part of OpenCL C that they use into GNU C. */
#ifdef __OPENCL_C_VERSION__
#pragma OPENCL FP_CONTRACT OFF
#define LOCAL_ARRAY local
#else
#include <math.h>
#include <stdbool.h>

#define kernel
#define global
#define local
#define constant const
#define LOCAL_ARRAY static

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned uint;
typedef unsigned long ulong;
typedef uchar uchar4 __attribute__((vector_size(4)));
typedef uchar uchar8 __attribute__((vector_size(8)));
typedef ushort ushort2 __attribute__((vector_size(4)));
typedef ushort ushort4 __attribute__((vector_size(8)));
typedef uint uint2 __attribute__((vector_size(8)));
typedef uint uint4 __attribute__((vector_size(16)));
typedef ulong ulong2 __attribute__((vector_size(16)));

/* compare.c defines these. */
extern uint group_id, group_size, item_id;
void barrier(int flags);

enum { CLK_LOCAL_MEM_FENCE, CLK_GLOBAL_MEM_FENCE };
#define get_group_id(dimension) group_id
#define get_local_id(dimension) item_id
#define get_local_size(dimension) group_size
#define get_global_id(dimension) (group_id * group_size + item_id)

#define BITS(x) (8 * sizeof(x))
#define min(x, y)             \
    ({                        \
        __auto_type x_ = (x); \
        __auto_type y_ = (y); \
        x_ < y_ ? x_ : y_;    \
    })
#define max(x, y)             \
    ({                        \
        __auto_type x_ = (x); \
        __auto_type y_ = (y); \
        x_ > y_ ? x_ : y_;    \
    })
#define mul_hi(x, y) ((unsigned __int128)((__int128)(x) * (y)) >> BITS(x))
#define hadd(x, y) (((__int128)(x) + (y)) >> 1)
#define popcount(x) __builtin_popcountl((ulong)(x) << (64 - BITS(x)))
#define clz(x) min(BITS(x), (ulong)leading_zeros((ulong)(x) << (64 - BITS(x))))
#define rotate(x, y) rotate_bits(x, y, BITS(x))
#define bitselect(x, y, mask) (((x) & ~(mask)) | ((y) & (mask)))
#define mul24(x, y) ((x) * (y))

static inline int leading_zeros(ulong x) { return x ? __builtin_clzl(x) : 64; }

static inline ulong rotate_bits(ulong x, ulong distance, ulong bits)
{
    x &= ~0ul >> (64 - bits);
    return x << distance % bits | x >> -distance % bits;
}

#define UPDATE(pointer, result)      \
    ({                               \
        __auto_type at_ = (pointer); \
        __auto_type old = *at_;      \
        *at_ = (result);             \
        old;                         \
    })
#define atomic_add(pointer, x) UPDATE(pointer, old + (x))
#define atomic_sub(pointer, x) UPDATE(pointer, old - (x))
#define atomic_inc(pointer) UPDATE(pointer, old + 1)
#define atomic_dec(pointer) UPDATE(pointer, old - 1)
#define atomic_and(pointer, x) UPDATE(pointer, old &(x))
#define atomic_or(pointer, x) UPDATE(pointer, old | (x))
#define atomic_xor(pointer, x) UPDATE(pointer, old ^ (x))
#define atomic_min(pointer, x) UPDATE(pointer, min(old, x))
#define atomic_max(pointer, x) UPDATE(pointer, max(old, x))
#define atomic_xchg(pointer, x) UPDATE(pointer, x)
#define atomic_cmpxchg(pointer, expected, x) UPDATE(pointer, old == (expected) ? (x) : old)
#endif
