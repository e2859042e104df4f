/* What the host code that hipcc builds calls to convert a _Float16. */
#include "exec/arith/narrow_float.h"

uint16_t own_float_to_half(float value) { return (uint16_t)f32_to_narrow(value, FORMAT_F16); }
float own_half_to_float(uint16_t bits) { return narrow_to_f32(bits, FORMAT_F16); }
