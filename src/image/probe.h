/* Finds a type's padding by experiment, where the compiler can only write or read each field of a sample.
 *
 * By writes: the sample is all ones, and a byte is used if setting the fields to zero changed it.
 * By reads: a byte is used if it lies in a field that came by address, or if changing it changes a field's value.
 * Whatever is not understood ends the probe, and all bytes of the type then count as used. */
#ifndef FERRY_IMAGE_PROBE_H
#define FERRY_IMAGE_PROBE_H

#include "base/base.h"

#include <stdarg.h>

enum probe_method { PROBE_BY_WRITES, PROBE_BY_READS };

/* Zeros are one that is not running. */
struct probe {
    enum probe_method method;
    unsigned char *mask, *sample;
    void *block; /* holds the sample */
    size_t size;
    struct vector values; /* of the fields, in the unchanged sample */
    size_t next_value, compared_values;
    size_t changed_byte; /* NOWHERE in the first round */
    bool is_in_doubt, is_out_of_memory;
};

/* Each returns a sample of `room` bytes for the next round. NULL means that the probe has ended, and the `size` bytes
 * of `mask` are then zero for padding. */
void *ferry__probe_start(struct probe *probe, enum probe_method method, unsigned char *mask, size_t size, size_t room);
void *ferry__probe_next(struct probe *probe);

/* These stand for ferry_say_dump and ferry_say_extent. */
void ferry__probe_see_dump(struct probe *probe, const char *format, va_list *arguments);
void ferry__probe_see_extent(struct probe *probe, uintptr_t field, size_t bytes);

#endif
