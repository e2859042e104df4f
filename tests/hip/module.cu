// Built with --genco, for calls.cu to load. It does without HIP's headers, which are slow to compile.
#define DEVICE __attribute__((device))
#define KERNEL extern "C" __attribute__((global)) void

extern "C" DEVICE unsigned long __ockl_get_global_id(unsigned), __ockl_get_group_id(unsigned),
    __ockl_get_local_size(unsigned);

DEVICE int bias = 1000;
__attribute__((managed)) int threads = 5;

KERNEL scale(char factor, int *values, long long step)
{
    int i = __ockl_get_global_id(0);
    values[i] = factor * i + step + bias;
}

KERNEL group_sizes(int *sizes)
{
    __atomic_fetch_add(&sizes[__ockl_get_group_id(0)], __ockl_get_local_size(0), __ATOMIC_RELAXED);
    __atomic_fetch_add(&threads, 1, __ATOMIC_RELAXED);
}
