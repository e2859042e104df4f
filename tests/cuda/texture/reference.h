// A host model of texture fetching, after the formulas in the CUDA programming guide.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include <cuda_runtime.h>

// One level. Its texels are as the kernel should see them, with layers and faces after one another.
struct Plane {
    int size[3];
    std::vector<double> texels;
};

struct Model {
    int dimensions, channels;
    cudaTextureDesc texture;
    std::vector<Plane> levels;

    cudaTextureAddressMode mode(int axis) const
    {
        cudaTextureAddressMode asked = texture.addressMode[axis];
        return texture.normalizedCoords || asked == cudaAddressModeBorder ? asked : cudaAddressModeClamp;
    }

    double texel(const Plane &plane, int slice, const int *index, int channel) const
    {
        size_t at = slice;
        for (int axis = dimensions - 1; axis >= 0; axis--) {
            int n = plane.size[axis], i = index[axis];
            if (mode(axis) == cudaAddressModeBorder && (i < 0 || i >= n))
                return texture.borderColor[channel];
            at = at * n + (mode(axis) == cudaAddressModeWrap ? (i + n) % n : std::min(std::max(i, 0), n - 1));
        }
        return plane.texels[at * channels + channel];
    }

    double in_texels(const Plane &plane, int axis, double x) const
    {
        double fraction = x - std::floor(x);
        if (mode(axis) == cudaAddressModeWrap)
            x = fraction;
        if (mode(axis) == cudaAddressModeMirror)
            x = std::fmod(std::floor(x), 2) == 0 ? fraction : 1 - fraction;
        return texture.normalizedCoords ? x * plane.size[axis] : x;
    }

    double filter(const Plane &plane, int slice, const double *at, int *index, int axis, int channel) const
    {
        if (axis == dimensions)
            return texel(plane, slice, index, channel);
        bool linear = texture.filterMode == cudaFilterModeLinear;
        double x = in_texels(plane, axis, at[axis]) - (linear ? 0.5 : 0);
        double alpha = linear ? std::round((x - std::floor(x)) * 256) / 256 : 0;
        index[axis] = int(std::floor(x));
        double low = filter(plane, slice, at, index, axis + 1, channel);
        index[axis] += linear;
        return (1 - alpha) * low + alpha * filter(plane, slice, at, index, axis + 1, channel);
    }

    double sample(const double *at, int slice, double level, int channel) const
    {
        level =
            std::min<double>(std::max<double>(level + texture.mipmapLevelBias, texture.minMipmapLevelClamp),
                             texture.maxMipmapLevelClamp);
        level = std::min(std::max(level, 0.0), levels.size() - 1.0);
        level = texture.mipmapFilterMode == cudaFilterModeLinear ? std::round(level * 256) / 256
                                                                 : std::round(level);
        int index[3], low = int(level), high = int(std::ceil(level));
        return (1 - (level - low)) * filter(levels[low], slice, at, index, 0, channel) +
               (level - low) * filter(levels[high], slice, at, index, 0, channel);
    }
};

// The guide's table of cube map faces.
static inline int cube_face(double x, double y, double z, double *at)
{
    double m = std::max(std::fabs(x), std::max(std::fabs(y), std::fabs(z)));
    int face = m == x ? 0 : m == -x ? 1 : m == y ? 2 : m == -y ? 3 : m == z ? 4 : 5;
    double s[] = {-z, z, x, x, x, -x}, t[] = {-y, -y, z, -z, -y, -y};
    at[0] = (s[face] / m + 1) / 2;
    at[1] = (t[face] / m + 1) / 2;
    return face;
}
