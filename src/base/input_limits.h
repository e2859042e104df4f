/* What Heddle refuses to read, so that no input takes time or memory out of proportion to its size. Each is
 * far above real use, and has a row in docs/limits.md. */
#pragma once

enum {
    /* Device code. */
    MAX_IMAGE_BYTES = 1 << 30,
    MAX_LISTED_GIB = 4, /* of all the images in a file that `heddle disasm` reads */
    MAX_KERNEL_INSTRUCTIONS = 1 << 20,
    MAX_DEMANGLED_BYTES = 1 << 16,

    /* Parsing PTX. */
    MAX_PTX_BYTES = 256 << 20,
    MAX_NESTING = 200, /* of blocks, brackets and operators together; it bounds the use of the host's stack */
    MAX_DIMENSIONS = 16,
    MAX_EXPANSION_BYTES = 64 << 20, /* of what a text asks for without writing it out */
    MAX_FILE_NUMBER = 1 << 20,
    MAX_FILE_NAME_BYTES = 4096,

    /* Decoding one kernel of PTX. */
    MAX_PTX_PARAMETER_BYTES = 1 << 16,
    MAX_KERNEL_REGISTERS = 1 << 21,
    MAX_CALL_DEPTH = 4096,
    MAX_LIVE_PAIRS = 1 << 24, /* of a block and a register that is live at its start */
    MAX_DECODE_STEPS = 1 << 29,

    /* Evergreen's objects. */
    MAX_EVERGREEN_BYTES = 64 << 20,
    MAX_EVERGREEN_KERNELS = 4096,
    MAX_EVERGREEN_SYMBOLS = 16384,
    MAX_EVERGREEN_INSTRUCTIONS = 1 << 18, /* of a kernel; a bundle is one */

    /* The command's files. */
    MAX_TEXT_BYTES = 1 << 20,
    MAX_TEXT_LINES = 20000,
    MAX_BASES = 16,
    MAX_SWEEP_POINTS = 10000,
    MAX_FAULT_FILE_BYTES = 64 << 20,
    MAX_FAULT_LINE_BYTES = 1 << 16,
    MAX_FAULTS = 100000,
};
