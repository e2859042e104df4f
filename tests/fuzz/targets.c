#include "targets.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/config_load.h"

const FuzzTarget *fuzz_start(const char *name)
{
#define AS_TARGET(name, is_text) {#name, fuzz_##name, is_text},
    static const FuzzTarget targets[] = {FUZZ_TARGETS(AS_TARGET)};
    setlocale(LC_CTYPE, "C.UTF-8");
    for (size_t index = 0; index < COUNT_OF(targets); index++)
        if (strcmp(targets[index].name, name) == 0)
            return &targets[index];
    fprintf(stderr, "there is no fuzzer '%s'\n", name);
    exit(2);
}

Config preset_config(const char *name)
{
    Config config;
    Error error;
    if (!config_load(&(ConfigRequest){.gpu = name}, &config, &error))
        abort();
    return config;
}

bool verdict(bool accepted, const Error *error)
{
    if (!accepted && (error->kind == ERROR_NONE || !*error->message))
        abort();
    return accepted;
}
