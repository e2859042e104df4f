__device__ int offset = 7;
__device__ int add_offset(int value) { return value + offset; }
