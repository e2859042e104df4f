/* An OpenCL program: blurs a picture, from a buffer and from an image, and times both with events.
 *
 *     cc examples/blur.c -lOpenCL -o blur && heddle run --gpu mi210 ./blur
 */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 256 };

static const char *source =
    "#define SUM(term) for (int dy = -1; dy <= 1; dy++) for (int dx = -1; dx <= 1; dx++) sum += term\n"
    "kernel void from_buffer(global const float *in, global float *out) {\n"
    "    int x = get_global_id(0), y = get_global_id(1), side = get_global_size(0);\n"
    "    float sum = 0;\n"
    "    SUM(in[clamp(y + dy, 0, side - 1) * side + clamp(x + dx, 0, side - 1)]);\n"
    "    out[y * side + x] = sum;\n"
    "}\n"
    "constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;\n"
    "kernel void from_image(read_only image2d_t in, global float *out) {\n"
    "    int x = get_global_id(0), y = get_global_id(1);\n"
    "    float sum = 0;\n"
    "    SUM(read_imagef(in, edge, (int2)(x + dx, y + dy)).x);\n"
    "    out[y * get_global_size(0) + x] = sum;\n"
    "}\n";

static float picture[SIDE][SIDE], blurred[SIDE][SIDE];

static void check(cl_int error, const char *what)
{
    if (error) {
        fprintf(stderr, "%s failed with error %d\n", what, error);
        exit(1);
    }
}

static int inside(int index) { return index < 0 ? 0 : index < SIDE ? index : SIDE - 1; }

static int count_mistakes(void)
{
    int mistakes = 0;
    for (int y = 0; y < SIDE; y++) {
        for (int x = 0; x < SIDE; x++) {
            float sum = 0;
            for (int i = 0; i < 9; i++)
                sum += picture[inside(y + i / 3 - 1)][inside(x + i % 3 - 1)];
            mistakes += blurred[y][x] != sum;
        }
    }
    return mistakes;
}

static int blur(cl_context context, cl_command_queue queue, cl_program program, const char *name, cl_mem in)
{
    cl_int error;
    cl_mem out = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof blurred, NULL, &error);
    check(error, "clCreateBuffer");
    cl_kernel kernel = clCreateKernel(program, name, &error);
    check(error, "clCreateKernel");
    check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &in), "clSetKernelArg");
    check(clSetKernelArg(kernel, 1, sizeof(cl_mem), &out), "clSetKernelArg");
    cl_event event;
    check(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, (size_t[]){SIDE, SIDE}, (size_t[]){16, 16}, 0, NULL,
                                 &event),
          name);
    check(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof blurred, blurred, 0, NULL, NULL),
          "clEnqueueReadBuffer");

    cl_ulong start, end;
    check(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL),
          "profiling");
    check(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL), "profiling");
    printf("%s: %.2f us\n", name, (double)(end - start) / 1000);
    clReleaseEvent(event);
    clReleaseKernel(kernel);
    clReleaseMemObject(out);
    return count_mistakes();
}

int main(void)
{
    for (int i = 0; i < SIDE * SIDE; i++)
        picture[i / SIDE][i % SIDE] = (float)(i * 37 % 251);

    cl_int error;
    cl_platform_id platform;
    cl_device_id device;
    check(clGetPlatformIDs(1, &platform, NULL), "clGetPlatformIDs");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL), "clGetDeviceIDs");
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
    check(error, "clCreateContext");
    cl_command_queue queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, &error);
    check(error, "clCreateCommandQueue");
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &error);
    check(error, "clCreateProgramWithSource");
    check(clBuildProgram(program, 1, &device, "", NULL, NULL), "clBuildProgram");

    cl_mem_flags flags = CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR;
    cl_mem buffer = clCreateBuffer(context, flags, sizeof picture, picture, &error);
    check(error, "clCreateBuffer");
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = SIDE, .image_height = SIDE};
    cl_mem image = clCreateImage(context, flags, &(cl_image_format){CL_R, CL_FLOAT}, &shape, picture, &error);
    check(error, "clCreateImage");

    int mistakes = blur(context, queue, program, "from_buffer", buffer);
    mistakes += blur(context, queue, program, "from_image", image);
    puts(mistakes ? "FAIL" : "PASS");
    return mistakes != 0;
}
