/* The device memory of one copy: the blocks of the upload, and further ones for what was added since. */
#ifndef FERRY_SEGMENTS_H
#define FERRY_SEGMENTS_H

#include "device/device.h"
#include "plan/plan.h"

struct segment {
    struct block block; /* the first one's belongs to the binding */
    size_t bytes;       /* 0 if this segment was given back */
    uint64_t *used;     /* a bit for each granule, while free space is tracked */
};

/* Zeros have no memory. */
struct segments {
    struct segment all[MAX_SEGMENTS];
    size_t count;
    bool is_tracked;
    size_t next_segment, next_granule; /* where the search for free space goes on */
};

static inline uint64_t segment_address(const struct segments *segments, uint64_t place) {
    return place == NULL_PLACE ? 0 : segments->all[place_segment(place)].block.address + place_offset(place);
}

/* NOWHERE for an address in no segment. */
uint64_t ferry__segment_place(const struct segments *segments, uint64_t address);
size_t ferry__segments_bytes(const struct segments *segments);

/* Adds a segment of exactly `bytes`, while free space is not tracked. */
ferry_status ferry__segments_add(struct segments *segments, struct device *device, const struct saved_context *saved,
                                 size_t bytes, size_t alignment);

/* Starts to track free space, with everything free; false if memory ran out. And stops. */
bool ferry__segments_track(struct segments *segments);
void ferry__segments_untrack(struct segments *segments);

/* Marks the granules of `bytes` at a place, and that of the address just past them. */
void ferry__segments_mark(struct segments *segments, uint64_t place, size_t bytes, bool is_used);

/* Takes free space for `bytes` and an end pointer, at an address that equals `host` modulo `alignment`.
 * A new segment gets room for `wanted` bytes if it can. Free space must be tracked. */
ferry_status ferry__segments_allocate(struct segments *segments, struct device *device,
                                      const struct saved_context *saved, uintptr_t host, size_t bytes, size_t alignment,
                                      size_t wanted, uint64_t *place);

/* Gives back a segment, but not one that a binding has. No work on the device may still use it. */
void ferry__segment_return(struct segments *segments, size_t segment, struct device *device,
                           const struct saved_context *saved);

#endif
