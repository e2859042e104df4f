/* Arrays, textures and surfaces. A handle is the device address of a Descriptor, so every API can use the
 * others' handles, and a reset destroys them all. The caller checks formats and sizes against its limits. */
#pragma once

#include "device/device.h"
#include "exec/texture/descriptor.h"

/* NULL unless `handle` is that of a live descriptor of this kind. Good until the next call that waits. */
const Descriptor *device_descriptor(const Device *device, Address handle, DescriptorKind kind);

/* Arrays. */

/* Returns 0 when there is no room. The number of levels is cut to those that its size allows. */
Address device_create_array(Device *device, TexelFormat format, ImageShape shape, unsigned flags);

/* A level of a mipmapped array, as an array that lives as long as the whole. 0 if there is no such level. */
Address device_array_level(const Device *device, Address array, unsigned level);

/* Finishes all work first. Fails for what is not an array, or is only a level of one. */
bool device_free_array(Device *device, Address array);

/* Describes a box of an array's first level as one side of a copy. `x` is in bytes, and `z` counts depth,
 * layers or faces. Fails if the box is not inside the array. The addresses are those that the bytes would
 * have if they were not tiled, so only device_copy_tiled can use them. */
bool device_array_box(const TexelImage *array, uint64_t x, uint64_t y, uint64_t z, Extent extent,
                      Strided *box);

/* As device_copy, where either side or both may be a box of an array. */
void device_copy_tiled(Device *device, Queue *queue, Strided to, Strided from, Extent extent, bool wait);

/* Textures and surfaces. The image is an array's own, a part of it, or plain memory. */

TexelImage device_image_of_memory(Address base, TexelFormat format, uint32_t width, uint32_t height,
                                  uint64_t row_pitch); /* a height of 0 means one dimension */

/* Narrows an image to some levels and layers. Fails if it lacks them; one without any has one of each. */
bool device_narrow_image(TexelImage *image, unsigned first_level, unsigned last_level, unsigned first_layer,
                         unsigned last_layer);

/* Keeps a copy of `note`, which is the API's own account of the object. Returns 0 when there is no room. */
Address device_create_object(Device *device, const Descriptor *descriptor, const void *note,
                             size_t note_bytes);

/* Fails unless it is such an object, with a note of this size. */
bool device_object_note(const Device *device, Address object, DescriptorKind kind, void *note,
                        size_t note_bytes);

/* Finishes all work first. Fails unless device_create_object made it. */
bool device_destroy_object(Device *device, Address object, DescriptorKind kind);

/* A module's named texture, sampler or surface is a variable that holds a descriptor, so the address that
 * Module.variable gives is its handle. This replaces it, after finishing the work that was given the old one.
 * Fails unless the handle is of the descriptor's kind. */
bool device_set_descriptor(Device *device, Address handle, const Descriptor *descriptor);

/* For an API that keeps descriptors in a REGION_MODULE allocation of its own. `handle` has room for a
 * StoredDescriptor, which no command is using. */
void device_store_descriptor(Address handle, const Descriptor *descriptor);

/* Makes a texel of a colour's four words, as a formatted store does. */
void device_encode_texel(TexelFormat format, const uint32_t colour[4], uint8_t *texel);
