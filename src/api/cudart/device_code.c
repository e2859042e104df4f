#include "api/cudart/device_code.h"

#include <elf.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Given a choice, PTX for a later architecture is passed over, since it may use instructions that Heddle
 * lacks. */
enum { LATEST_PTX_TARGET = 90 };

typedef struct {
    DeviceCode *code;
    const char *name;
    unsigned architecture;
    Error *error;
} Reader;

/* Takes over the text's bytes. */
static void add_text(const Reader *reader, Image text)
{
    char name[256];
    if (text.architecture)
        snprintf(name, sizeof name, "%s.%zu.sm_%u.ptx", reader->name, reader->code->texts.count + 1,
                 text.architecture);
    else
        snprintf(name, sizeof name, "%s", reader->name);
    LIST_PUSH(reader->code->texts, (PtxText){strdup(name), text.bytes, text.size});
    reader->code->text_bytes += text.size;
}

/* Takes over the cubin's bytes. */
static void add_cubin(const Reader *reader, Image cubin, bool wants_ptx)
{
    if (cubin.bytes && wants_ptx) {
        Images texts = cubin_ptx(&cubin);
        LIST_EACH(text, texts)
            add_text(reader, *text);
        free(texts.items);
    }
    free(reader->code->cubin.bytes);
    reader->code->cubin = cubin;
}

static bool add_container_ptx(const Reader *reader, const void *container, size_t size)
{
    Image ptx;
    unsigned target = min_u64(reader->architecture, LATEST_PTX_TARGET);
    if (!fatbin_extract(container, size, IMAGE_PTX, target, &ptx, reader->error))
        return false;
    if (ptx.bytes)
        add_text(reader, ptx);
    return true;
}

/* `objects`, if given, hold the PTX in the container's place. */
static bool add_container(const Reader *reader, const void *container, size_t size,
                          const void *const *objects)
{
    size_t texts = reader->code->texts.count;
    if (!objects && !add_container_ptx(reader, container, size))
        return false;
    for (; objects && *objects; objects++)
        if (!add_container_ptx(reader, *objects, UNKNOWN_SIZE))
            return false;
    Image cubin;
    if (!fatbin_extract(container, size, IMAGE_CUBIN, reader->architecture, &cubin, reader->error))
        return false;
    add_cubin(reader, cubin, reader->code->texts.count == texts);
    return true;
}

static bool starts_with(const char *image, size_t size, const void *magic)
{
    return size >= sizeof(uint32_t) && strncmp(image, magic, sizeof(uint32_t)) == 0;
}

static bool add_image(const Reader *reader, const void *image, size_t size)
{
    if (size == 0 || !image_holds(image, size, 0, 1))
        return fail(reader->error, ERROR_INVALID, "it is empty or outside the program");
    /* A wrapper holds pointers, so it cannot have come from a file. */
    if (size == UNKNOWN_SIZE && starts_with(image, size, &(uint32_t){WRAPPER_MAGIC})) {
        const Wrapper *wrapper = image;
        return add_container(reader, wrapper->container, UNKNOWN_SIZE,
                             wrapper->version == WRAPPER_LINKED ? wrapper->objects : NULL);
    }
    if (starts_with(image, size, &(uint32_t){CONTAINER_MAGIC}))
        return add_container(reader, image, size, NULL);
    if (starts_with(image, size, ELFMAG)) {
        Image cubin;
        if (!elf_copy(image, size, &cubin, reader->error))
            return false;
        add_cubin(reader, cubin, true);
        return true;
    }
    size_t length = size == UNKNOWN_SIZE ? strlen(image) : strnlen(image, size);
    add_text(reader, (Image){.bytes = strndup(image, length), .size = length});
    return true;
}

bool device_code_add(DeviceCode *code, const void *image, size_t size, const char *name,
                     unsigned architecture, Error *error)
{
    size_t texts = code->texts.count;
    if (!add_image(&(Reader){code, name, architecture, error}, image, size))
        return false;
    if (code->text_bytes > MAX_PTX_BYTES)
        return fail(error, ERROR_INVALID, "it is more than %d MiB of PTX", MAX_PTX_BYTES >> 20);
    return code->texts.count > texts ||
           fail(error, ERROR_UNSUPPORTED,
                "it has only machine code, and Heddle runs PTX. Rebuild it with nvcc -arch=sm_80, or add "
                "-gencode arch=compute_80,code=compute_80; build a lone cubin with -lineinfo");
}

bool device_code_add_object(DeviceCode *code, const void *object, size_t size, const char *name,
                            unsigned architecture, Error *error)
{
    Image elf;
    if (!elf_copy(object, size, &elf, error))
        return false;
    Images containers = object_fat_binaries(&elf);
    bool added = true;
    LIST_EACH(container, containers) {
        added = added && device_code_add(code, container->bytes, container->size, name, architecture, error);
        free(container->bytes);
    }
    free(containers.items);
    free(elf.bytes);
    return added;
}

void device_code_free(DeviceCode *code)
{
    LIST_EACH(text, code->texts) {
        free((char *)text->name);
        free((char *)text->text);
    }
    free(code->texts.items);
    free(code->cubin.bytes);
    *code = (DeviceCode){0};
}

bool image_read(const char *path, Image *image, Error *error)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return fail(error, ERROR_NOT_FOUND, "%s: %s", path, strerror(errno));
    struct stat status;
    size_t size = fstat(fileno(file), &status) == 0 ? status.st_size : 0;
    if (size > MAX_IMAGE_BYTES) {
        fclose(file);
        return fail(error, ERROR_INVALID, "%s is larger than %d MiB", path, MAX_IMAGE_BYTES >> 20);
    }
    char *bytes = allocate(size + 1, 1);
    *image = (Image){.bytes = bytes, .size = fread(bytes, 1, size, file)};
    fclose(file);
    return true;
}
