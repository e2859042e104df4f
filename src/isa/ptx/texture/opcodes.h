/* The texture instructions, as rows of LOWERED_OPCODES. */
#pragma once

#define TEXTURE_OPCODES(X)
