#include "isa/ptx/texture/operands.h"

#include "exec/warp.h"

#include <inttypes.h>

Geometry take_geometry(Lowering *l)
{
    static const Geometry geometries[] = {{1, false, false}, {2, false, false}, {3, false, false},
                                          {1, true, false},  {2, true, false},  {3, false, true},
                                          {3, true, true}};
    if (take(l, "2dms|a2dms"))
        unsupported(l, "multi-sample textures come only from graphics interop, which is not supported");
    int choice = take_choice(l, "1d|2d|3d|a1d|a2d|cube|acube");
    if (choice < 0)
        invalid(l, "it needs a geometry, such as .2d");
    return geometries[choice < 0 ? 0 : choice];
}

const PtxOperand *expect_items(Lowering *l, const PtxOperand *operand, unsigned least, unsigned most)
{
    if (operand->kind != OPERAND_ADDRESS || operand->value || operand->count < least || operand->count > most)
        invalid(l, "it needs a handle%s in square brackets", least > 1 ? " and coordinates" : "");
    return l->failed ? NULL : operand->items;
}

Value handle_source(Lowering *l, const PtxOperand *operand)
{
    const PtxVariable *variable = operand->kind == OPERAND_VARIABLE ? operand->variable->definition : NULL;
    if (variable && variable_space(variable) == SPACE_PARAMETER && variable->size == sizeof(Address))
        return decoder_constant(l->decoder, (Constant){.value = variable_place(variable),
                                                       .kind = CONSTANT_PARAMETER,
                                                       .bytes = sizeof(Address),
                                                       .wide = true});
    if (variable && ptx_types[variable->type].kind != KIND_OPAQUE)
        invalid(l, "%s is not a texture, a sampler or a surface", variable->name);
    return source(l, operand, TYPE_U64);
}

void add_part(Lowering *l, Values *values, const PtxOperand *vector, PtxType type, unsigned first,
              unsigned count)
{
    if (element_count(vector) < first + count || element_count(vector) > 4)
        invalid(l, "an operand has %u elements, where %u are needed", element_count(vector), first + count);
    for (unsigned index = first; index < first + count && !l->failed; index++)
        add_value(l, values, source(l, element_of(vector, index), type));
}

void add_coordinates(Lowering *l, Values *values, const PtxOperand *vector, Geometry geometry, PtxType type)
{
    add_part(l, values, vector, TYPE_U32, 0, geometry.layered);
    add_part(l, values, vector, type, geometry.layered, geometry.dimensions);
}

LaneMask lanes_sharing_handle(const Exec *x, Operand handles, LaneMask lanes)
{
    const Address *handle = handles_of(x, handles);
    Address first = handle[lowest_bit(lanes)];
    Address differences = 0;
    for (unsigned lane = 0; lane < x->lanes; lane++)
        differences |= handle[lane] ^ first;
    if (!differences)
        return lanes;
    LaneMask same = 0;
    FOR_EACH_LANE(lane, lanes)
        same |= (LaneMask)(handle[lane] == first) << lane;
    return same;
}

static void fault_handle(Exec *x, Operand handles, unsigned lane, DescriptorKind kind, const char *why)
{
    static const char *const names[] = {
        [DESCRIPTOR_TEXTURE] = "texture", [DESCRIPTOR_SAMPLER] = "sampler", [DESCRIPTOR_SURFACE] = "surface"};
    warp_fault(x, FAULT_ILLEGAL_ADDRESS, lane, "illegal address: the %s 0x%" PRIx64 " %s", names[kind],
               handles_of(x, handles)[lane], why);
}

const Descriptor *lane_descriptor(Exec *x, Operand handles, unsigned lane, DescriptorKind kind)
{
    const Descriptor *descriptor = descriptor_find(x->launch->memory, handles_of(x, handles)[lane], kind);
    if (!descriptor)
        fault_handle(x, handles, lane, kind, "does not exist");
    return descriptor;
}

const Descriptor *lane_bound_descriptor(Exec *x, Operand handles, unsigned lane, DescriptorKind kind)
{
    const Descriptor *descriptor = lane_descriptor(x, handles, lane, kind);
    if (!descriptor || descriptor->image.level_base[0])
        return descriptor;
    fault_handle(x, handles, lane, kind, "is not bound to any memory");
    return NULL;
}

void fault_freed_image(Exec *x, Operand handles, unsigned lane, DescriptorKind kind)
{
    fault_handle(x, handles, lane, kind, "refers to memory that has been freed");
}
