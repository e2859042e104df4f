// Compiles with NVRTC and runs the cubin. Link with -lcuda -lnvrtc; or with -DOPENED -lcuda, and give the
// path of libnvrtc.so as the argument.
#include <dlfcn.h>
#include <nvrtc.h>

#include "check.h"

#ifdef OPENED
static void *nvrtc;
#define NVRTC(name) ((decltype(&name))dlsym(nvrtc, #name))
#else
#define NVRTC(name) name
#endif

int main(int count, char **arguments)
{
#ifdef OPENED
    TRUE(!dlsym(RTLD_DEFAULT, "nvrtcGetCUBIN"));
    nvrtc = dlopen(arguments[1], RTLD_NOW);
    TRUE(!dlsym(nvrtc, "nvrtcInvented") && dlerror());
    TRUE(dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuInit") == cuInit);
    TRUE(dlsym(dlopen("libcuda.so", RTLD_NOW), "cuInit") == cuInit);
    TRUE(dlsym(RTLD_NEXT, "cuInit") == cuInit);
#endif
    int major, minor, registers;
    OK(cuInit(0));
    create_context();
    OK(cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0));
    OK(cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0));
    std::string architecture = "-arch=sm_" + std::to_string(10 * major + minor);
    const char *options[] = {architecture.c_str(), "--ptxas-options=-v"};
    const char *source = "__device__ unsigned bias = 100, large[1 << 24];"
                         "extern \"C\" __global__ void add(unsigned *out, unsigned amount)"
                         "{ __shared__ volatile unsigned sums[8192]; sums[threadIdx.x] = amount + bias;"
                         "  out[threadIdx.x] += sums[threadIdx.x] + large[amount]; }";
    nvrtcProgram program;
    size_t size;
    OK(NVRTC(nvrtcCreateProgram)(&program, source, "add.cu", 0, nullptr, nullptr));
    OK(NVRTC(nvrtcCompileProgram)(program, 2, options));
    OK(NVRTC(nvrtcGetCUBINSize)(program, &size));
    std::vector<char> cubin(size);
    OK(NVRTC(nvrtcGetCUBIN)(program, cubin.data()));
    OK(NVRTC(nvrtcGetProgramLogSize)(program, &size));
    std::string log(size, ' ');
    OK(NVRTC(nvrtcGetProgramLog)(program, &log[0]));
    OK(NVRTC(nvrtcDestroyProgram)(&program));

    CUmodule module;
    CUfunction add;
    OK(cuModuleLoadData(&module, cubin.data()));
    CHECK_ADD(module);
    OK(cuModuleGetFunction(&add, module, "add"));
    OK(cuFuncGetAttribute(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS, add));
    TRUE(log.find("Used " + std::to_string(registers) + " registers") != log.npos);
    return verdict();
}
