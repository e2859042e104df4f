/* The texture instructions, as rows of LOWERED_OPCODES. */
#pragma once

#define TEXTURE_OPCODES(X)                \
    X("tex", texture, MEMORY)             \
    X("tld4", gather, MEMORY)             \
    X("txq", texture_query, MEMORY)       \
    X("istypep", is_reference, INT)       \
    X("suld", surface_load, MEMORY)       \
    X("sust", surface_store, MEMORY)      \
    X("sured", surface_reduction, MEMORY) \
    X("suq", surface_query, MEMORY)
