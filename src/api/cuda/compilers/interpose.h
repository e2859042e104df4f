/* Standing between a program and NVIDIA's run-time compilers, whether it links them or opens them. */
#pragma once

#define EXPORTED __attribute__((visibility("default")))

/* The function of that name in NVIDIA's library, or NULL if the program has not loaded the library. */
void *nvidia_function(const char *name);
