/* gcn_disassemble PROCESSOR: disassembles the instruction that starts each line of hexadecimal words on the
 * standard input, and writes its size in bytes and its text, or 0 and why it was refused. */
#include "isa/gcn/decode/instruction.h"

#include <stdlib.h>
#include <string.h>

static void disassemble(Processor processor, const char *line)
{
    uint32_t words[2];
    size_t count = 0;
    for (char *end; count < COUNT_OF(words); count++, line = end) {
        words[count] = (uint32_t)strtoul(line, &end, 16);
        if (end == line)
            break;
    }
    Instruction instruction;
    Error error;
    if (gcn_decode(processor, words, count, &instruction, &error)) {
        printf("%u ", instruction.bytes);
        gcn_print(stdout, processor, &instruction);
        putchar('\n');
    } else {
        printf("0 %s\n", error.message);
    }
}

int main(int argc, char **argv)
{
    for (Processor processor = 0; argc == 2 && processor < PROCESSOR_COUNT; processor++) {
        if (strcmp(argv[1], processor_name(processor)) != 0)
            continue;
        for (char line[64]; fgets(line, sizeof line, stdin);)
            disassemble(processor, line);
        return 0;
    }
    fputs("usage: gcn_disassemble PROCESSOR\n", stderr);
    return 2;
}
