/* The state of the checker of memory, shared by its files. */
#pragma once

#include "isa/ptx/notes.h"
#include "tools/check/memory/blocks.h"
#include "tools/check/memory/doubts.h"

#define WATCHED_FLAGS (INSN_ACCESS | INSN_TEXTURE)

/* A byte of shared or local memory is one of these, or else the Origin of the doubtful value in it. */
enum { UNWRITTEN = 0, WRITTEN = UINT8_MAX };

/* An access that may be a mistake. */
typedef struct {
    FindingKind kind;
    Culprit culprit;
    Space space;
    Address address;
    uint32_t bytes, warp;
} Suspect;

typedef struct {
    uint8_t *local; /* each lane's bytes in turn, from its first access on */
    Doubts *doubts; /* NULL for none */
} WarpShadow;

typedef struct {
    const Launch *launch; /* NULL while it is spare */
    LIST(uint8_t) shared;
    uint32_t shared_bytes;  /* that the program asked for */
    uint32_t written_below; /* in shared memory */
    LIST(WarpShadow) warps;
    LIST(Suspect) origins; /* numbered from 1 */
} GroupState;

typedef struct {
    uint64_t launch;
    Address base;
    uint64_t size;
} Part;

/* What before_move showed. */
typedef struct {
    unsigned first_touch;
    AtomicFn atomic;
    Data loaded, stored;
} Move;

typedef struct {
    Tool tool;
    Findings *findings;
    InstructionSet isa;
    Blocks blocks;
    LIST(Part) parts;
    LIST(GroupState *) groups, spare;
    Trials *trials;
    size_t doubting_warps;
    unsigned move_count;
    Move moves[COUNT_OF(((Footprint *)NULL)->touches)];
} Checker;

/* One instruction of one warp. */
typedef struct {
    Checker *checker;
    const Exec *x;
    const Insn *in;
    uint32_t pc;
    GroupState *group;
    WarpShadow *warp;
    bool was_tried; /* the warp had doubts before it */
} Step;

static inline Step step_of(Tool *tool, const Exec *x, const Insn *in)
{
    GroupState *group = x->group->shadows[SHADOW_MEMORY];
    WarpShadow *warp = &group->warps.items[x->warp->index];
    return (Step){(Checker *)tool,     x, in, (uint32_t)(in - x->launch->kernel->code), group, warp,
                  warp->doubts != NULL};
}

static inline uint32_t local_bytes_of(const Launch *launch)
{
    return launch->kernel->uses_stack ? launch->local_bytes : launch->kernel->local_bytes;
}

/* The variable that an instruction's access to shared memory is meant for, or NULL. Only PTX tells. */
static inline const SharedVariable *shared_variable_at(const Step *step, uint32_t pc)
{
    const Kernel *kernel = step->x->launch->kernel;
    if (step->checker->isa != ISA_PTX || !kernel->shared_bytes)
        return NULL;
    const SharedVariable *variable = &ptx_notes(kernel)->insns[pc].variable;
    return variable->name ? variable : NULL;
}

/* Wholly, since one access may stand for those to several neighbouring variables. */
static inline bool misses_variable(const SharedVariable *variable, Address address, uint32_t bytes)
{
    return variable && (address + bytes <= variable->offset || address >= variable->offset + variable->size);
}

/* reports.c */

/* `consequence` ends the headline. */
void suspect_report(const Step *step, const Suspect *suspect, const char *consequence);
bool step_has_reported(const Step *step, FindingKind kind, uint32_t pc);
Suspect suspect_of(const Step *step, FindingKind kind, const Touch *touch, unsigned lane);
void step_report(const Step *step, FindingKind kind, const Touch *touch, unsigned lane);

/* NULL unless the launch is confined to parts of the block, and none holds these bytes. Otherwise the
 * nearest. */
const Part *step_part_overrun(const Step *step, const Block *block, Address address, uint64_t size);
void memory_access_refused(Tool *tool, const Exec *x, const Refusal *refusal);

/* copies.c */

void memory_copy_started(Tool *tool, const Exec *x, const struct BulkCopy *copy);

/* accesses.c */

void memory_before_step(Tool *tool, Exec *x, const Insn *in);
void memory_before_move(Tool *tool, const Exec *x, const Insn *in);
void memory_after_step(Tool *tool, Exec *x, const Insn *in, LaneMask lanes);
void memory_member_accessed(Tool *tool, const Exec *x, const Insn *in, Group *member, const Touch *touch);
void memory_end_doubts(Checker *checker, WarpShadow *warp);
