/* Puts a bad access into words. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/demangle.h"
#include "exec/access.h"
#include "tools/check/memory/checker.h"

const Part *step_part_overrun(const Step *step, const Block *block, Address address, uint64_t size)
{
    const Part *nearest = NULL;
    LIST_EACH(part, step->checker->parts) {
        if (part->launch != step->x->launch->number || part->base - block->base >= block->size)
            continue;
        if (address >= part->base && address + size <= part->base + part->size)
            return NULL;
        if (!nearest || (part->base <= address && (part->base > nearest->base || nearest->base > address)))
            nearest = part;
    }
    return nearest;
}

static const char *touch_action(const Touch *touch)
{
    return touch->kind == INSN_LOAD ? "read" : touch->kind == INSN_STORE ? "write" : "atomic";
}

static Words place_of(const Step *step, const Suspect *suspect)
{
    const Launch *launch = step->x->launch;
    Words words = {"in no allocation, nor near one"};
    const SharedVariable *variable =
        suspect->space == SPACE_SHARED && suspect->address < step->group->shared_bytes
            ? shared_variable_at(step, suspect->culprit.pc)
            : NULL;
    if (misses_variable(variable, suspect->address, suspect->bytes)) {
        char *name = demangle(variable->name, DMGL_PARAMS);
        snprintf(words.text, sizeof words.text,
                 "at offset %" PRId32 " of the %" PRIu32 " bytes of the shared variable %s",
                 (int32_t)(suspect->address - variable->offset), variable->size, name ?: variable->name);
        free(name);
        return words;
    }
    if (space_has_window(suspect->space)) {
        bool is_shared = suspect->space == SPACE_SHARED, is_local = suspect->space == SPACE_LOCAL;
        uint32_t size = is_shared  ? step->group->shared_bytes
                        : is_local ? local_bytes_of(launch)
                                   : launch->kernel->parameter_bytes;
        snprintf(words.text, sizeof words.text, "at offset %" PRId32 " of the %" PRIu32 " bytes of %s",
                 (int32_t)suspect->address, size,
                 is_shared  ? "the block's shared memory"
                 : is_local ? "the thread's local memory"
                            : "the kernel's parameters");
        return words;
    }
    const Block *block = blocks_nearest(&step->checker->blocks, suspect->address);
    const Part *part = block && suspect->kind == FINDING_OUT_OF_BOUNDS
                           ? step_part_overrun(step, block, suspect->address, suspect->bytes)
                           : NULL;
    if (part)
        return block_place(&(Block){.kind = ALLOCATION_SUB_BUFFER, .base = part->base, .size = part->size},
                           launch->memory, suspect->address);
    return block ? block_place(block, launch->memory, suspect->address) : words;
}

bool step_has_reported(const Step *step, FindingKind kind, uint32_t pc)
{
    return findings_have(step->checker->findings, kind, step->x->launch->kernel, pc, NO_PC);
}

void suspect_report(const Step *step, const Suspect *suspect, const char *consequence)
{
    static const char *const spaces[] = {"global", "shared", "local", "constant", "parameter"};
    static const char *const mistakes[] = {[FINDING_OUT_OF_BOUNDS] = "out-of-bounds",
                                           [FINDING_MISALIGNED] = "misaligned",
                                           [FINDING_USE_AFTER_FREE] = "use after free:",
                                           [FINDING_UNINITIALISED] = "uninitialised"};
    if (step_has_reported(step, suspect->kind, suspect->culprit.pc))
        return;
    Words place = place_of(step, suspect);
    Finding finding = {.kind = suspect->kind,
                       .culprit = suspect->culprit,
                       .space = spaces[suspect->space],
                       .address = space_has_window(suspect->space)
                                      ? suspect->address
                                      : address_space_pointer(step->x->launch->memory, suspect->address),
                       .bytes = suspect->bytes,
                       .allocation = place.text};
    findings_add(step->checker->findings, &finding, "%s %s of %s memory%s", mistakes[suspect->kind],
                 suspect->culprit.action, finding.space, consequence);
}

Suspect suspect_of(const Step *step, FindingKind kind, const Touch *touch, unsigned lane)
{
    return (Suspect){kind,         culprit_of(step->x, step->pc, lane, touch_action(touch)),
                     touch->space, touch->address[lane],
                     touch->bytes, step->x->warp->index};
}

void step_report(const Step *step, FindingKind kind, const Touch *touch, unsigned lane)
{
    if (step_has_reported(step, kind, step->pc))
        return;
    Suspect suspect = suspect_of(step, kind, touch, lane);
    suspect_report(step, &suspect, "");
}

void memory_access_refused(Tool *tool, const Exec *x, const Refusal *refusal)
{
    Step step = step_of(tool, x, &x->launch->kernel->code[x->warp->pc - 1]);
    const Block *block =
        space_has_window(refusal->space) ? NULL : blocks_search(&step.checker->blocks, refusal->address);
    FindingKind kind = block && block->is_freed ? FINDING_USE_AFTER_FREE
                       : refusal->is_misaligned ? FINDING_MISALIGNED
                                                : FINDING_OUT_OF_BOUNDS;
    const char *action = refusal->kind ? touch_action(&(Touch){.kind = refusal->kind}) : "free";
    suspect_report(&step,
                   &(Suspect){kind, culprit_of(x, step.pc, refusal->lane, action), refusal->space,
                              refusal->address, refusal->bytes, x->warp->index},
                   "");
}
