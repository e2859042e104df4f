#include "api/opencl/events.h"
struct _cl_platform_id the_platform = {{.dispatch = &dispatch_table, .kind = OBJECT_PLATFORM}};
struct _cl_device_id the_device_id = {{.dispatch = &dispatch_table, .kind = OBJECT_DEVICE}};
