/* Analyses of a routine's control flow: liveness and post-dominators. */
#include "isa/ptx/decode/flow.h"

#include <stdlib.h>
#include <string.h>

bool afford_round(const Routine *routine)
{
    uint64_t steps = routine->blocks.count;
    LIST_EACH(block, routine->blocks)
        LIST_EACH(op, block->ops)
            steps += 2 * (1 + op_value_count(op));
    return afford(routine, steps);
}

RegisterSet *new_register_set(const Routine *routine)
{
    return allocate(set_words(routine), sizeof(RegisterSet));
}

void free_lists(IndexList *lists, size_t count)
{
    for (size_t index = 0; index < count; index++)
        free(lists[index].items);
    free(lists);
}

IndexList *find_predecessors(const Routine *routine)
{
    IndexList *predecessors = allocate(routine->blocks.count, sizeof *predecessors);
    for (uint32_t block = 0; block < routine->blocks.count; block++)
        LIST_EACH(successor, routine->blocks.items[block].successors)
            LIST_PUSH(predecessors[*successor], block);
    return predecessors;
}

/* Under a guard, some lanes keep the old value. */
static bool overwrites(const Routine *routine, const Op *op, Value destination)
{
    return destination.kind == VALUE_REGISTER &&
           (!op_guarded(op) || routine->registers.items[destination.index].temporary);
}

static bool ends_with(const IndexList *list, uint32_t index)
{
    return list->count && list->items[list->count - 1] == index;
}

/* Lists, for each register, the blocks that read it before writing it, and those that write it. */
static void find_mentions(const Routine *routine, IndexList *readers, IndexList *writers)
{
    for (uint32_t block = 0; block < routine->blocks.count; block++) {
        LIST_EACH(op, routine->blocks.items[block].ops) {
            for (const Value *use = op_uses(op); use < op_uses(op) + op_use_count(op); use++)
                if (use->kind == VALUE_REGISTER && !ends_with(&writers[use->index], block) &&
                    !ends_with(&readers[use->index], block))
                    LIST_PUSH(readers[use->index], block);
            for (const Value *dst = op->values; dst < op_uses(op); dst++)
                if (overwrites(routine, op, *dst) && !ends_with(&writers[dst->index], block))
                    LIST_PUSH(writers[dst->index], block);
        }
    }
}

/* Walks back from each register's readers to its writers. */
Liveness find_liveness(const Routine *routine)
{
    size_t blocks = routine->blocks.count, registers = routine->registers.count;
    Liveness liveness = {routine, allocate(blocks, sizeof(IndexList)), allocate(blocks, sizeof(IndexList))};
    IndexList *predecessors = find_predecessors(routine);
    IndexList *readers = allocate(registers, sizeof *readers),
              *writers = allocate(registers, sizeof *writers);
    uint32_t *last_written = allocate(blocks, sizeof *last_written); /* the register, plus one */
    find_mentions(routine, readers, writers);
    uint64_t pairs = 0;
    for (uint32_t reg = 0; reg < registers; reg++) {
        IndexList *pending = &readers[reg];
        LIST_EACH(block, writers[reg])
            last_written[*block] = reg + 1;
        while (pending->count) {
            uint32_t block = pending->items[--pending->count];
            if (ends_with(&liveness.in[block], reg))
                continue;
            if (++pairs > MAX_LIVE_PAIRS)
                *routine->steps_left = -1;
            if (!afford(routine, 2 * (1 + predecessors[block].count)))
                break;
            LIST_PUSH(liveness.in[block], reg);
            LIST_EACH(before, predecessors[block]) {
                if (!ends_with(&liveness.out[*before], reg))
                    LIST_PUSH(liveness.out[*before], reg);
                if (last_written[*before] != reg + 1)
                    LIST_PUSH(*pending, *before);
            }
        }
    }
    free(last_written);
    free_lists(readers, registers);
    free_lists(writers, registers);
    free_lists(predecessors, blocks);
    return liveness;
}

void free_liveness(Liveness *liveness)
{
    free_lists(liveness->in, liveness->routine->blocks.count);
    free_lists(liveness->out, liveness->routine->blocks.count);
}

void live_out(const Liveness *liveness, uint32_t block, RegisterSet *live)
{
    memset(live, 0, set_words(liveness->routine) * sizeof *live);
    LIST_EACH(reg, liveness->out[block])
        set_add(live, *reg);
}

void step_back(const Routine *routine, const Op *op, RegisterSet *live)
{
    for (const Value *dst = op->values; dst < op_uses(op); dst++)
        if (overwrites(routine, op, *dst))
            set_remove(live, dst->index);
    for (const Value *use = op_uses(op); use < op_uses(op) + op_use_count(op); use++)
        if (use->kind == VALUE_REGISTER)
            set_add(live, use->index);
}

/* Post-dominators are found by the iterative algorithm of Cooper, Harvey and Kennedy, on the reversed graph.
 */
typedef struct {
    const Routine *routine;
    Block *blocks;
    IndexList *predecessors;
    uint32_t *rank; /* in post-order, from 1; 0 until it is reached */
    IndexList order;
} ReverseSearch;

static void search_backwards(ReverseSearch *search, uint32_t root)
{
    IndexList path = {0};
    search->rank[root] = UINT32_MAX;
    LIST_PUSH(path, root);
    while (path.count) {
        uint32_t block = path.items[path.count - 1];
        IndexList *unexplored = &search->predecessors[block];
        if (!unexplored->count) {
            LIST_PUSH(search->order, block);
            search->rank[block] = (uint32_t)search->order.count;
            path.count--;
            continue;
        }
        uint32_t before = unexplored->items[--unexplored->count];
        if (!search->rank[before]) {
            search->rank[before] = UINT32_MAX;
            LIST_PUSH(path, before);
        }
    }
    free(path.items);
}

static uint32_t common_join(const ReverseSearch *search, uint32_t a, uint32_t b)
{
    while (a != b && afford(search->routine, 1)) {
        if (search->rank[a] < search->rank[b])
            a = search->blocks[a].join;
        else
            b = search->blocks[b].join;
    }
    return a;
}

/* Finds the joins of the blocks that lead to `root` and have none yet. Ways that never get there are ignored,
 * so an exit or a trap does not keep the other lanes from reconverging. */
static void find_joins_towards(ReverseSearch *search, uint32_t root)
{
    size_t first = search->order.count;
    search_backwards(search, root);
    search->blocks[root].join = root;
    for (bool changed = true; changed && afford(search->routine, search->order.count - first);) {
        changed = false;
        for (size_t position = search->order.count - 1; position-- > first;) {
            Block *block = &search->blocks[search->order.items[position]];
            uint32_t join = NO_BLOCK;
            LIST_EACH(next, block->successors)
                if (afford(search->routine, 1) && search->rank[*next] > first &&
                    search->blocks[*next].join != NO_BLOCK)
                    join = join == NO_BLOCK ? *next : common_join(search, join, *next);
            changed |= block->join != join;
            block->join = join;
        }
    }
    search->blocks[root].join = NO_BLOCK;
}

void find_joins(Routine *routine)
{
    size_t count = routine->blocks.count;
    ReverseSearch search = {
        routine, routine->blocks.items, find_predecessors(routine), allocate(count, sizeof(uint32_t)), {0}};
    LIST_EACH(block, routine->blocks)
        block->join = NO_BLOCK;
    for (uint32_t root = (uint32_t)count; root-- > 0;)
        if (!search.rank[root] && !search.blocks[root].successors.count)
            find_joins_towards(&search, root);
    for (uint32_t root = (uint32_t)count; root-- > 0;) /* endless loops */
        if (!search.rank[root])
            find_joins_towards(&search, root);
    free_lists(search.predecessors, count);
    free(search.rank);
    free(search.order.items);
}
