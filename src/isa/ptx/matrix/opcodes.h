/* The matrix instructions, as rows of LOWERED_OPCODES. */
#pragma once

#define MATRIX_OPCODES(X)
