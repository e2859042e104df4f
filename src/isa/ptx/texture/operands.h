/* What texture and surface instructions share: handles, and coordinates. */
#pragma once

#include "exec/texture/descriptor.h"
#include "isa/ptx/decode/lower.h"

typedef struct {
    uint8_t dimensions; /* 3 for a cube map */
    bool layered, cube;
} Geometry;

/* Lowering. */

Geometry take_geometry(Lowering *l);

/* The items of `[handle, ...]`. Fails, and returns NULL, unless there are this many. */
const PtxOperand *expect_items(Lowering *l, const PtxOperand *operand, unsigned least, unsigned most);

Value handle_source(Lowering *l, const PtxOperand *operand);

/* Appends `count` elements of a vector, from `first` on. What follows them is padding. */
void add_part(Lowering *l, Values *values, const PtxOperand *vector, PtxType type, unsigned first,
              unsigned count);

/* Appends the layer, if the geometry has one, and then the coordinates. */
void add_coordinates(Lowering *l, Values *values, const PtxOperand *vector, Geometry geometry, PtxType type);

/* Executing. */

ALWAYS_INLINE uint32_t *words_of(const Exec *x, Operand operand) { return operand_lanes(x, operand); }
ALWAYS_INLINE Address *handles_of(const Exec *x, Operand operand) { return operand_lanes(x, operand); }

/* Those of `lanes` that have the same handle as the first of them. */
LaneMask lanes_sharing_handle(const Exec *x, Operand handles, LaneMask lanes);

/* These fault the warp when they fail. The second also insists on an image. */
const Descriptor *lane_descriptor(Exec *x, Operand handles, unsigned lane, DescriptorKind kind);
const Descriptor *lane_bound_descriptor(Exec *x, Operand handles, unsigned lane, DescriptorKind kind);

void fault_freed_image(Exec *x, Operand handles, unsigned lane, DescriptorKind kind);
