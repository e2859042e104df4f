// A library that the CUDA driver injects into a program. It prints each kernel's duration as Nsight Systems
// would show it, from the same activity records.
#include <cstdio>
#include <cstdlib>
#include <cupti.h>

static void CUPTIAPI give_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *size = 1 << 20;
    *buffer = static_cast<uint8_t *>(std::malloc(*size));
    *most_records = 0;
}

static void CUPTIAPI print_buffer(CUcontext, uint32_t, uint8_t *buffer, size_t, size_t used)
{
    CUpti_Activity *record = nullptr;
    while (cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS) {
        auto *kernel = reinterpret_cast<CUpti_ActivityKernel9 *>(record);
        std::printf("kernel_ns %llu\n", static_cast<unsigned long long>(kernel->end - kernel->start));
    }
    std::free(buffer);
}

extern "C" int InitializeInjection()
{
    std::atexit([] { cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED); });
    return cuptiActivityRegisterCallbacks(give_buffer, print_buffer) == CUPTI_SUCCESS &&
           cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) == CUPTI_SUCCESS;
}
