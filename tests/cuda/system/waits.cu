// Waits for an mbarrier that is one arrival short. The argument says how; those that can end print PASS.
#include "../check.h"

#include <string>

#include <cuda/barrier>

#pragma nv_diag_suppress static_var_with_dynamic_init

enum How { EVERYONE, ONE_LANE, IN_ASSEMBLY, TIME_LIMIT, LATE_WARP, LATE_LANE };

template <How how> __global__ void wait(int *done)
{
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    if (threadIdx.x == 0)
        init(&barrier, blockDim.x + 1);
    __syncthreads();
    auto token = barrier.arrive();
    if ((how == LATE_WARP && threadIdx.x >= 32) || (how == LATE_LANE && threadIdx.x == 37)) {
        for (long long start = clock64(); clock64() - start < 20000;) {
        }
        if (threadIdx.x == 37)
            (void)barrier.arrive();
    } else if (how == IN_ASSEMBLY) {
        asm volatile("{.reg .pred p; again: mbarrier.test_wait.parity.b64 p, [%0], 0;"
                     "@p bra done; bra again; done:}" ::"l"(&barrier));
    } else if (how == TIME_LIMIT) {
        (void)barrier.try_wait_for(std::move(token), cuda::std::chrono::microseconds(20));
    } else if (how != ONE_LANE || threadIdx.x == 5) {
        barrier.wait(std::move(token));
    }
    __syncthreads();
    atomicAdd(done, 1);
}

int main(int argc, char **argv)
{
    std::string how = argv[1];
    DeviceArray<int> done(1);
    auto kernel = how == "everyone"      ? wait<EVERYONE>
                  : how == "one_lane"    ? wait<ONE_LANE>
                  : how == "in_assembly" ? wait<IN_ASSEMBLY>
                  : how == "time_limit"  ? wait<TIME_LIMIT>
                  : how == "late_warp"   ? wait<LATE_WARP>
                                         : wait<LATE_LANE>;
    kernel<<<3, 64>>>(done);
    CHECK_EQUAL(done.read()[0], 3 * 64);
    return verdict();
}
