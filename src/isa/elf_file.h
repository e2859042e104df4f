/* What both loaders of AMD's objects ask of an ELF file. */
#pragma once

#include <gelf.h>

#include "base/util.h"

/* Whether the sections, the loaded segments and the symbols' names each add up to what a file of this size
 * can hold. If they overlap instead, reading them could take any time and memory. */
bool elf_parts_fit(Elf *elf, size_t size);
