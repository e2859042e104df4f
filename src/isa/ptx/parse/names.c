#include "isa/ptx/parse/names.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_BUCKET_COUNT = 1024 };

/* Eight bytes at a step, since mangled names run to thousands of characters. */
static uint32_t hash_text(const char *text, size_t length)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    uint64_t hash = length, word;
    for (; length >= sizeof word; text += sizeof word, length -= sizeof word) {
        memcpy(&word, text, sizeof word);
        hash = (hash ^ word) * golden_ratio;
        hash ^= hash >> 32;
    }
    for (word = 0; length; length--)
        word = word << 8 | (uint8_t)*text++;
    return (uint32_t)((hash ^ word) * golden_ratio >> 32);
}

static Name **bucket_of(const NameTable *table, uint32_t hash)
{
    return &table->buckets[hash & (table->bucket_count - 1)];
}

static void insert(NameTable *table, Name *name)
{
    Name **bucket = bucket_of(table, name->hash);
    name->next_in_bucket = *bucket;
    *bucket = name;
}

static void resize(NameTable *table, size_t bucket_count)
{
    Name **old = table->buckets;
    size_t old_count = table->bucket_count;
    table->buckets = allocate(bucket_count, sizeof *table->buckets);
    table->bucket_count = bucket_count;
    for (size_t i = 0; i < old_count; i++)
        for (Name *name = old[i], *next; name; name = next) {
            next = name->next_in_bucket;
            insert(table, name);
        }
    free(old);
}

void names_init(NameTable *table, Arena *texts)
{
    *table = (NameTable){.texts = texts};
    resize(table, FIRST_BUCKET_COUNT);
#define ADD_KEYWORD(id, text) names_intern(table, text, sizeof text - 1)->keyword = KEY_##id;
    PTX_KEYWORDS(ADD_KEYWORD)
}

Name *names_intern(NameTable *table, const char *text, size_t length)
{
    uint32_t hash = hash_text(text, length);
    for (Name *name = *bucket_of(table, hash); name; name = name->next_in_bucket)
        if (name->hash == hash && name->length == length && memcmp(name->text, text, length) == 0)
            return name;

    if (++table->count > table->bucket_count / 2)
        resize(table, 4 * table->bucket_count);
    Name *name = arena_allocate(&table->names, 1, sizeof *name);
    *name = (Name){.text = arena_string(table->texts, text, length), .length = length, .hash = hash};
    insert(table, name);
    return name;
}

Name *names_join(NameTable *table, const Name *prefix, const char *suffix)
{
    size_t length = prefix->length + strlen(suffix);
    char *text = arena_allocate(&table->names, length + 1, 1);
    memcpy(mempcpy(text, prefix->text, prefix->length), suffix, length - prefix->length);
    return names_intern(table, text, length);
}

void names_free(NameTable *table)
{
    arena_free(&table->names);
    free(table->buckets);
}
