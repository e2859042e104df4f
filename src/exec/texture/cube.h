/* The faces of a cube map, in the order +x, -x, +y, -y, +z, -z. */
#pragma once

#include "base/util.h"

/* The face that a direction points at, and the place on it, from 0 to 1. */
unsigned cube_project(const double direction[3], double place[2]);

/* How that place changes when the direction does. */
void cube_project_change(const double direction[3], const double change[3], double moved[2]);

/* Moves a texel that lies just beyond one edge of its face to the face that it is on, which it returns. */
unsigned cube_cross_edge(unsigned face, uint32_t size, int64_t texel[2]);
