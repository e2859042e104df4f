/* What kernels are told of images and samplers. */
#include "api/opencl/memory.h"

void image_free_description(cl_mem image)
{
    if (image->argument)
        device_free_unused(the_device, image->argument);
}
