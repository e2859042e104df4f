/* AMD's processors whose code can run. */
#pragma once

/* Its name, and its number in a code object's header. */
#define PROCESSORS(X)       \
    X(GFX803, gfx803, 0x2a) \
    X(GFX900, gfx900, 0x2c) \
    X(GFX906, gfx906, 0x2f) \
    X(GFX908, gfx908, 0x30) \
    X(GFX90A, gfx90a, 0x3f)

#define AS_PROCESSOR(id, name, machine) id,
typedef enum { PROCESSORS(AS_PROCESSOR) PROCESSOR_COUNT } Processor;
