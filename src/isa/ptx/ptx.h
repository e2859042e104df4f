/* The PTX front end. */
#pragma once

#include "base/config.h"
#include "exec/address_space.h"
#include "exec/kernel.h"

typedef struct {
    const char *name; /* for messages */
    const char *text; /* need not end in a NUL, and is not needed after loading */
    size_t length;
} PtxText;

/* Parses the texts, links them, and gives their variables device memory and initial values. */
Module *ptx_load(const PtxText *texts, size_t count, const Config *config, AddressSpace *memory,
                 Error *error);
