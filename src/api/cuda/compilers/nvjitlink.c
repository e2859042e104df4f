/* nvJitLink's cubins, with their inputs' PTX added. Inputs for link-time optimisation have none, so they also
 * go to a second linker that is asked for PTX. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "api/cuda/compilers/interpose.h"
#include "api/cudart/device_code.h"

/* nvJitLinkResult and nvJitLinkInputType. The build does not need nvJitLink's header. */
enum { SUCCESS = 0, INVALID_INPUT = 3, INTERNAL_ERROR = 6 };
enum { INPUT_CUBIN = 1, INPUT_PTX, INPUT_LTOIR, INPUT_FATBIN, INPUT_OBJECT, INPUT_LIBRARY, INPUT_ANY = 10 };
#define LTOIR_MAGIC "\xed\x43\x4e\x7f"

typedef struct Link {
    void *handle, *optimiser;
    bool optimiser_has_input;
    unsigned architecture;
    DeviceCode code;
    Image cubin;
    struct Link *next;
} Link;

static Link *links;
static pthread_mutex_t links_lock = PTHREAD_MUTEX_INITIALIZER;

/* Calls NVIDIA's function, whose parameters have the types of these arguments. */
#define NVIDIA(name, ...)                                  \
    ({                                                     \
        int (*function)() = nvidia_function(#name);        \
        function ? function(__VA_ARGS__) : INTERNAL_ERROR; \
    })

static Link *find_link(const void *handle, bool removes)
{
    pthread_mutex_lock(&links_lock);
    Link **place = &links;
    while (*place && (*place)->handle != handle)
        place = &(*place)->next;
    Link *link = *place;
    if (link && removes)
        *place = link->next;
    pthread_mutex_unlock(&links_lock);
    return link;
}

static int create(void **handle, uint32_t count, const char **options)
{
    int result = NVIDIA(nvJitLinkCreate, handle, count, options);
    if (result != SUCCESS)
        return result;
    Link *link = allocate(1, sizeof *link);
    link->handle = *handle;
    const char **asking_for_ptx = allocate(count + 1, sizeof *options), *architecture = "-arch=sm_";
    bool optimises = false;
    for (uint32_t i = 0; i < count; i++) {
        asking_for_ptx[i] = options[i];
        optimises |= strcmp(options[i], "-lto") == 0;
        if (strncmp(options[i], architecture, strlen(architecture)) == 0)
            link->architecture = strtoul(options[i] + strlen(architecture), NULL, 10);
    }
    asking_for_ptx[count] = "-ptx";
    if (optimises)
        NVIDIA(nvJitLinkCreate, &link->optimiser, count + 1, asking_for_ptx);
    free(asking_for_ptx);
    pthread_mutex_lock(&links_lock);
    link->next = links;
    links = link;
    pthread_mutex_unlock(&links_lock);
    return SUCCESS;
}

/* An input that yields no PTX is left out, and loading names whatever is then missing. */
static void keep_input(Link *link, int type, const void *data, size_t size, const char *name)
{
    Error error;
    size_t texts = link->code.texts.count;
    bool is_ltoir = size >= strlen(LTOIR_MAGIC) && memcmp(data, LTOIR_MAGIC, strlen(LTOIR_MAGIC)) == 0;
    if (type == INPUT_OBJECT)
        device_code_add_object(&link->code, data, size, name, link->architecture, &error);
    else if (!is_ltoir && type != INPUT_LTOIR && type != INPUT_LIBRARY)
        device_code_add(&link->code, data, size, name, link->architecture, &error);
    if (link->optimiser && link->code.texts.count == texts && type != INPUT_CUBIN)
        link->optimiser_has_input |=
            NVIDIA(nvJitLinkAddData, link->optimiser, type, data, size, name) == SUCCESS;
}

static int add_data(void *handle, int type, const void *data, size_t size, const char *name)
{
    int result = NVIDIA(nvJitLinkAddData, handle, type, data, size, name);
    Link *link = find_link(handle, false);
    if (result == SUCCESS && link)
        keep_input(link, type, data, size, name ? name : "input");
    return result;
}

static int add_file(void *handle, int type, const char *path)
{
    int result = NVIDIA(nvJitLinkAddFile, handle, type, path);
    Link *link = find_link(handle, false);
    Image file;
    Error error;
    if (result == SUCCESS && link && image_read(path, &file, &error)) {
        keep_input(link, type, file.bytes, file.size, path);
        free(file.bytes);
    }
    return result;
}

static void add_optimised_ptx(Link *link)
{
    size_t size = 0;
    if (!link->optimiser_has_input || NVIDIA(nvJitLinkComplete, link->optimiser) != SUCCESS ||
        NVIDIA(nvJitLinkGetLinkedPtxSize, link->optimiser, &size) != SUCCESS)
        return;
    char *text = allocate(size + 1, 1);
    if (NVIDIA(nvJitLinkGetLinkedPtx, link->optimiser, text) == SUCCESS)
        cubin_add_ptx(&link->cubin, text, strlen(text));
    free(text);
}

static int make_cubin(Link *link)
{
    if (link->cubin.bytes)
        return SUCCESS;
    size_t size = 0;
    int result = NVIDIA(nvJitLinkGetLinkedCubinSize, link->handle, &size);
    if (result != SUCCESS || size == 0)
        return result;
    link->cubin = (Image){.bytes = allocate(size, 1), .size = size};
    result = NVIDIA(nvJitLinkGetLinkedCubin, link->handle, link->cubin.bytes);
    LIST_EACH(text, link->code.texts)
        cubin_add_ptx(&link->cubin, text->text, text->length);
    add_optimised_ptx(link);
    return result;
}

static int cubin_size(void *handle, size_t *size)
{
    Link *link = find_link(handle, false);
    int result = link && size ? make_cubin(link) : INVALID_INPUT;
    if (result == SUCCESS)
        *size = link->cubin.size;
    return result;
}

static int cubin_bytes(void *handle, void *bytes)
{
    Link *link = find_link(handle, false);
    int result = link && bytes ? make_cubin(link) : INVALID_INPUT;
    if (result == SUCCESS && link->cubin.bytes)
        memcpy(bytes, link->cubin.bytes, link->cubin.size);
    return result;
}

static int destroy(void **handle)
{
    Link *link = handle ? find_link(*handle, true) : NULL;
    if (link) {
        if (link->optimiser)
            NVIDIA(nvJitLinkDestroy, &link->optimiser);
        device_code_free(&link->code);
        free(link->cubin.bytes);
        free(link);
    }
    return NVIDIA(nvJitLinkDestroy, handle);
}

/* nvJitLink.h turns each call into one that names the header's version. */
#define ALIAS(name, function) EXPORTED __typeof__(function) name __attribute__((alias(#function)));
// clang-format off
#define MINORS(name, function)                                                                              \
    ALIAS(name##_0, function) ALIAS(name##_1, function) ALIAS(name##_2, function) ALIAS(name##_3, function) \
    ALIAS(name##_4, function) ALIAS(name##_5, function) ALIAS(name##_6, function) ALIAS(name##_7, function) \
    ALIAS(name##_8, function) ALIAS(name##_9, function)
// clang-format on
#define EXPORT(name, function) \
    ALIAS(name, function) MINORS(__##name##_12, function) MINORS(__##name##_13, function)

EXPORT(nvJitLinkCreate, create)
EXPORT(nvJitLinkAddData, add_data)
EXPORT(nvJitLinkAddFile, add_file)
EXPORT(nvJitLinkGetLinkedCubinSize, cubin_size)
EXPORT(nvJitLinkGetLinkedCubin, cubin_bytes)
EXPORT(nvJitLinkDestroy, destroy)
