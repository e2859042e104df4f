/* `if.break` adds the lanes that leave a loop to a mask, which `loop` reads in the loop's latch. The back end
 * puts it beside its condition, even in an inner loop. The mask is one for the wavefront, so it then has
 * only the lanes of that loop's last trip. In the latch, each lane has the condition of its own last trip. */
#include "api/opencl/compiler/gcn_breaks.h"

#include <stdlib.h>

#include "api/opencl/compiler/ir_text.h"

#define LOOP_CALL "@llvm.amdgcn.loop.i64(i64 %"
#define NAME_ENDS " ,)]\n"

static const char *name_at(Arena *arena, const char *at)
{
    return arena_string(arena, at, strcspn(at, NAME_ENDS));
}

/* A block is known by its branch. Every block of a loop ends in one. */
static const char *branch_after(const char *at) { return strstr(at, "\n    br ") + 1; }

/* Whether the block can follow itself without passing the latch. */
static bool is_in_inner_loop(Arena *arena, const char *function, const char *block, const char *latch)
{
    LIST(const char *) reached = {0};
    LIST_PUSH(reached, block);
    bool comes_back = false;
    for (size_t index = 0; index < reached.count && !comes_back; index++) {
        if (reached.items[index] == latch)
            continue;
        for (const char *at = copy_line(arena, reached.items[index]); (at = strstr(at, "label %"));) {
            at += strlen("label %");
            const char *next =
                branch_after(strstr(function, arena_format(arena, "\n  %s:", name_at(arena, at))));
            bool is_new = true;
            LIST_EACH(earlier, reached)
                is_new &= *earlier != next;
            if (is_new)
                LIST_PUSH(reached, next);
            comes_back |= next == block;
        }
    }
    free(reached.items);
    return comes_back;
}

/* Numbered values must stand in order, so the one that moves gets a name. The old call is left unused. */
static Bytes move_break(Arena *arena, const char *ir, const char *function, const char *definition,
                        const char *loop)
{
    const char *name = name_at(arena, strchr(definition, '%') + 1);
    const char *call = copy_line(arena, strchr(definition, '='));
    Edit edit = {.rest = ir};
    for (const char *line = function; !starts_with(line, "  }\n"); line = next_line(line)) {
        if (line < loop && loop < next_line(line))
            edit_insert(&edit, line, arena_format(arena, "    %%moved%s %s\n", name, call));
        for (const char *at = line; line != definition && *at != '\n'; at++)
            if (*at == '%' && starts_with(at + 1, name) && strchr(NAME_ENDS, at[1 + strlen(name)]))
                edit_insert(&edit, at + 1, "moved");
    }
    return edit_finish(arena, &edit, "");
}

/* `ir` itself if none has to move. */
static Bytes move_first_break(Arena *arena, Bytes ir)
{
    const char *function = ir.data;
    for (const char *line = ir.data; *line; line = next_line(line)) {
        if (starts_with(line, "  define "))
            function = line;
        const char *loop = memmem(line, (size_t)(next_line(line) - line), LOOP_CALL, strlen(LOOP_CALL));
        if (!loop || !starts_with(line, "    %"))
            continue;
        const char *mask = name_at(arena, loop + strlen(LOOP_CALL));
        const char *definition = strstr(function, arena_format(arena, "\n    %%%s = ", mask)) + 1;
        if (is_in_inner_loop(arena, function, branch_after(definition), branch_after(loop)))
            return move_break(arena, ir.data, function, definition, loop);
    }
    return ir;
}

Bytes move_breaks_to_latches(Arena *arena, Bytes ir)
{
    for (Bytes moved; (moved = move_first_break(arena, ir)).data != ir.data;)
        ir = moved;
    return ir;
}
