/* Preloading puts this library's names before NVIDIA's, except for a program that asks dlsym to look in
 * NVIDIA's library alone. So dlsym is replaced too. A sanitizer calls it before the functions of string.h
 * work. */
#include "api/cuda/compilers/interpose.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stddef.h>

typedef void *(*LookUp)(void *handle, const char *name);

typedef struct {
    const char *prefixes[2], *files[2];
    void *_Atomic handle; /* the latest in which the program found one of its names */
} Library;

static Library libraries[] = {
    {{"nvrtc", "nvrtc"}, {"libnvrtc.so.13", "libnvrtc.so.12"}, NULL},
    {{"nvJitLink", "__nvJitLink"}, {"libnvJitLink.so.13", "libnvJitLink.so.12"}, NULL},
};

static bool starts_with(const char *text, const char *prefix)
{
    while (*prefix && *text == *prefix)
        text++, prefix++;
    return *prefix == '\0';
}

static Library *library_of(const char *name)
{
    for (Library *library = libraries; library < libraries + sizeof libraries / sizeof *libraries; library++)
        if (starts_with(name, library->prefixes[0]) || starts_with(name, library->prefixes[1]))
            return library;
    return NULL;
}

static LookUp system_dlsym(void)
{
    static _Atomic LookUp found;
    if (!found)
        found = (LookUp)dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
    return found;
}

static void *find_in_loaded(const char *file, const char *name)
{
    void *handle = dlopen(file, RTLD_LAZY | RTLD_NOLOAD);
    if (!handle)
        return NULL;
    void *function = system_dlsym()(handle, name);
    dlclose(handle);
    return function;
}

void *nvidia_function(const char *name)
{
    const Library *library = library_of(name);
    void *function = library->handle ? system_dlsym()(library->handle, name) : NULL;
    for (int i = 0; i < 2 && !function; i++)
        function = find_in_loaded(library->files[i], name);
    return function;
}

static void *wrapper_of(const char *name)
{
    Dl_info self;
    return library_of(name) && dladdr(libraries, &self) ? find_in_loaded(self.dli_fname, name) : NULL;
}

static void *look_up_wrapped(void *handle, const char *name)
{
    Dl_info holder;
    void *wrapper = wrapper_of(name);
    bool is_loaded = nvidia_function(name);
    void *function = system_dlsym()(handle, name); /* last, so that dlerror speaks of it */
    if (!function)
        return NULL;
    if (function == wrapper && !is_loaded) {
        system_dlsym()(RTLD_NEXT, name); /* fails, which sets dlerror */
        return NULL;
    }
    if (function != wrapper && dladdr(function, &holder))
        library_of(name)->handle =
            dlopen(holder.dli_fname, RTLD_LAZY | RTLD_NOLOAD); /* which keeps it loaded */
    return wrapper;
}

__attribute__((used)) static LookUp choose_look_up(void *handle, const char *name)
{
    return handle != RTLD_NEXT && wrapper_of(name) ? look_up_wrapped : system_dlsym();
}

/* It ends in a jump because the system's dlsym goes by its return address to know who is asking. */
EXPORTED __attribute__((naked)) void *dlsym(void *handle, const char *name)
{
    __asm__("push %rdi; push %rsi; push %rsi\n"
            "call choose_look_up\n"
            "pop %rsi; pop %rsi; pop %rdi\n"
            "jmp *%rax");
}
