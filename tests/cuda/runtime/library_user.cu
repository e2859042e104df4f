// Opens the library named by its argument, twice. Built with -DLINKED, it has the library from the start.
#include <dlfcn.h>

#include "check.h"

extern "C" int triple_on_device(int value);

int main(int argc, char **argv)
{
#ifdef LINKED
    EQUAL(triple_on_device(5), 15);
#endif
    for (int round = 0; round < 2; round++) {
        void *library = dlopen(argv[1], RTLD_NOW);
        EQUAL(((decltype(triple_on_device) *)dlsym(library, "triple_on_device"))(7), 21);
        dlclose(library);
    }
    return verdict();
}
