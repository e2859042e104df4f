/* The buffers of a kernel that compare.c runs.
 *
 * `in` is random and IN_WORDS long. `out` starts random too: each work-item has OWN_WORDS of it, and after
 * the last one's come SHARED_WORDS for all. */
enum { MAX_GROUP = 256, MAX_ITEMS = 1024, IN_WORDS = 2048, OWN_WORDS = 32, SHARED_WORDS = 4096 };
#define KERNEL(name) kernel void name(global const uint *in, global uint *out, uint argument)
#define OWN(type) ((global type *)(out + get_global_id(0) * OWN_WORDS))
#define SHARED(type) ((global type *)(out + MAX_ITEMS * OWN_WORDS))
