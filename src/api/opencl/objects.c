/* The life of objects. The loader reads the dispatch table of any handle before it calls, so an object's
 * memory is never freed: it waits its turn to become another object of its kind. */
#include "api/opencl/objects.h"

#include <search.h>
#include <string.h>

/* A released handle stays invalid until this many others of its kind have been released. */
enum { QUARANTINE = 4096 };

typedef struct {
    LIST(Object *) objects;
    size_t oldest;
} Graveyard;

static void *live; /* a search tree */
static LIST(Object *) unused;
static Graveyard graveyards[OBJECT_KINDS];

static int compare_addresses(const void *a, const void *b)
{
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static Object *take_memory(Graveyard *graveyard, size_t size)
{
    if (graveyard->objects.count - graveyard->oldest <= QUARANTINE)
        return allocate(1, size);
    Object *object = graveyard->objects.items[graveyard->oldest++];
    if (graveyard->oldest > graveyard->objects.count / 2) {
        graveyard->objects.count -= graveyard->oldest;
        memmove((void *)graveyard->objects.items, (void *)(graveyard->objects.items + graveyard->oldest),
                graveyard->objects.count * sizeof(Object *));
        graveyard->oldest = 0;
    }
    return memset(object, 0, size);
}

void *object_create(ObjectKind kind, size_t size, cl_context context, void (*destroy)(Object *object))
{
    Object *object = take_memory(&graveyards[kind], size);
    *object = (Object){.dispatch = &dispatch_table,
                       .kind = kind,
                       .references = 1,
                       .context = object_hold(context),
                       .destroy = destroy};
    tsearch(object, &live, compare_addresses);
    return object;
}

cl_int object_check(const void *handle, ObjectKind kind)
{
    static const cl_int errors[OBJECT_KINDS] = {
        [OBJECT_CONTEXT] = CL_INVALID_CONTEXT, [OBJECT_QUEUE] = CL_INVALID_COMMAND_QUEUE,
        [OBJECT_EVENT] = CL_INVALID_EVENT,     [OBJECT_MEMORY] = CL_INVALID_MEM_OBJECT,
        [OBJECT_SAMPLER] = CL_INVALID_SAMPLER, [OBJECT_PROGRAM] = CL_INVALID_PROGRAM,
        [OBJECT_KERNEL] = CL_INVALID_KERNEL,
    };
    bool is_valid =
        handle && tfind(handle, &live, compare_addresses) && ((const Object *)handle)->kind == kind;
    return is_valid ? CL_SUCCESS : errors[kind];
}

static void retire_if_unused(Object *object)
{
    if (object->references > 0 || object->holds > 0)
        return;
    tdelete(object, &live, compare_addresses);
    LIST_PUSH(unused, object);
}

cl_int object_retain(void *handle, ObjectKind kind)
{
    TRY(object_check(handle, kind));
    ((Object *)handle)->references++;
    return CL_SUCCESS;
}

cl_int object_release(void *handle, ObjectKind kind)
{
    TRY(object_check(handle, kind));
    Object *object = handle;
    if (object->references == 0)
        return object_check(NULL, kind);
    object->references--;
    retire_if_unused(object);
    return CL_SUCCESS;
}

void *object_hold(void *object)
{
    if (object)
        ((Object *)object)->holds++;
    return object;
}

void object_drop(void *object)
{
    if (!object)
        return;
    ((Object *)object)->holds--;
    retire_if_unused(object);
}

void objects_destroy_unused(void)
{
    while (unused.count > 0) {
        Object *object = unused.items[--unused.count];
        if (object->destroy)
            object->destroy(object);
        object_drop(object->context);
        LIST_PUSH(graveyards[object->kind].objects, object);
    }
}

cl_int answer_bytes(Answer answer, const void *bytes, size_t size)
{
    if (answer.value && answer.capacity < size)
        return CL_INVALID_VALUE;
    if (answer.value && size > 0)
        memcpy(answer.value, bytes, size);
    if (answer.size)
        *answer.size = size;
    return CL_SUCCESS;
}

cl_int answer_text(Answer answer, const char *text) { return answer_bytes(answer, text, strlen(text) + 1); }
