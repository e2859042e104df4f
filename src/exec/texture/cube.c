#include "exec/texture/cube.h"

#include <math.h>

/* The axis along which each coordinate of a face runs, and which way. */
static const struct {
    uint8_t axis;
    int8_t sign;
} face_axes[][2] = {
    {{2, -1}, {1, -1}}, {{2, 1}, {1, -1}}, {{0, 1}, {2, 1}},
    {{0, 1}, {2, -1}},  {{0, 1}, {1, -1}}, {{0, -1}, {1, -1}},
};

static unsigned face_of(const double direction[3])
{
    double x = fabs(direction[0]), y = fabs(direction[1]), z = fabs(direction[2]);
    unsigned major = z >= x && z >= y ? 2 : y >= x;
    return 2 * major + (direction[major] < 0);
}

static double along(unsigned face, unsigned coordinate, const double vector[3])
{
    return face_axes[face][coordinate].sign * vector[face_axes[face][coordinate].axis];
}

unsigned cube_project(const double direction[3], double place[2])
{
    unsigned face = face_of(direction);
    for (unsigned i = 0; i < 2; i++)
        place[i] = (along(face, i, direction) / fabs(direction[face / 2]) + 1) / 2;
    return face;
}

void cube_project_change(const double direction[3], const double change[3], double moved[2])
{
    unsigned face = face_of(direction);
    double major = direction[face / 2];
    for (unsigned i = 0; i < 2; i++)
        moved[i] =
            (along(face, i, change) - along(face, i, direction) * change[face / 2] / major) / fabs(major) / 2;
}

unsigned cube_cross_edge(unsigned face, uint32_t size, int64_t texel[2])
{
    double direction[3] = {0}, place[2];
    direction[face / 2] = face % 2 ? -(double)size : size;
    for (unsigned i = 0; i < 2; i++)
        direction[face_axes[face][i].axis] = (double)(face_axes[face][i].sign * (2 * texel[i] + 1 - size));
    face = cube_project(direction, place);
    for (unsigned i = 0; i < 2; i++)
        texel[i] = (int64_t)min_u64((uint64_t)(place[i] * size), size - 1);
    return face;
}
