"""Compiles and runs a kernel with cuda-python. The argument says how the code reaches the driver."""

import ctypes
import sys

from cuda.bindings import driver, nvjitlink, nvrtc

KERNEL = """
extern __device__ int square(int);
extern "C" __global__ void fill(int *out) { out[threadIdx.x] = square(threadIdx.x); }
"""
SQUARE = "__device__ int square(int x) { return x * x; }"


def ok(answer):
    assert answer[0] == 0, answer
    return answer[-1]


def compiled(source, kind, *flags):
    program = ok(nvrtc.nvrtcCreateProgram(source.encode(), b"source.cu", 0, [], []))
    ok(nvrtc.nvrtcCompileProgram(program, len(flags) + 1, [b"-arch=sm_80", *flags]))
    image = bytes(ok(getattr(nvrtc, f"nvrtcGet{kind}Size")(program)))
    ok(getattr(nvrtc, f"nvrtcGet{kind}")(program, image))
    return image


def linked(inputs, *flags):
    linker = nvjitlink.create(len(flags) + 1, ["-arch=sm_80", *flags])
    for image in inputs:
        nvjitlink.add_data(linker, nvjitlink.InputType.ANY, image, len(image), "input")
    nvjitlink.complete(linker)
    cubin = bytearray(nvjitlink.get_linked_cubin_size(linker))
    nvjitlink.get_linked_cubin(linker, cubin)
    nvjitlink.destroy(linker)
    return bytes(cubin)


ROUTES = {
    "cubin": lambda: compiled(KERNEL + SQUARE, "CUBIN"),
    "ptx": lambda: compiled(KERNEL + SQUARE, "PTX"),
    "linked": lambda: linked(
        [compiled(KERNEL, "CUBIN", b"-rdc=true"), compiled(SQUARE, "PTX", b"-rdc=true")]
    ),
    "optimised": lambda: linked([compiled(part, "LTOIR", b"-dlto") for part in (KERNEL, SQUARE)], "-lto"),
}

ok(driver.cuInit(0))
ok(driver.cuCtxSetCurrent(ok(driver.cuDevicePrimaryCtxRetain(0))))
fill = ok(driver.cuModuleGetFunction(ok(driver.cuModuleLoadData(ROUTES[sys.argv[1]]())), b"fill"))
squares = (ctypes.c_int * 32)()
out = ok(driver.cuMemAlloc(ctypes.sizeof(squares)))
ok(driver.cuLaunchKernel(fill, 1, 1, 1, 32, 1, 1, 0, 0, ((int(out),), (ctypes.c_void_p,)), 0))
ok(driver.cuMemcpyDtoH(ctypes.addressof(squares), out, ctypes.sizeof(squares)))
print("PASS" if list(squares) == [i * i for i in range(32)] else list(squares))
