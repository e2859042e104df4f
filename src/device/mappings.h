/* Memory that an API maps itself, in the mapping window of address_space.h. */
#pragma once

#include "device/device.h"

/* Neither waits for work, so that a range can be hidden and exposed again in pieces while kernels use it. */
void device_expose(Device *device, Address base, uint64_t size);
void device_hide(Device *device, Address base);
