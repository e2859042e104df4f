/* Loads that put each lane's word in the LDS instead of a register. */
#pragma once

#include "isa/gcn/memory/plan.h"

/* Turns a plan's move into one. Fails for what cannot be one. */
bool plan_load_to_shared(Lowering *lowering, const Instruction *instruction, Plan *plan);

/* The part of lanes that are out of range. */
void load_zeros_to_shared(Exec *x, const Plan *plan, LaneMask lanes);
