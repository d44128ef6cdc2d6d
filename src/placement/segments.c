#include "placement/segments.h"

#include <stdlib.h>

#define GRANULE MIN_ALIGNMENT
#define SMALLEST_SEGMENT (16 * KIB)

uint64_t ferry__segment_place(const struct segments *segments, uint64_t address) {
    for (size_t s = 0; s < segments->count; s++) {
        const size_t offset = address - segments->all[s].block.address;
        if (offset < segments->all[s].bytes) return make_place(s, offset);
    }
    return NOWHERE;
}

size_t ferry__segments_bytes(const struct segments *segments) {
    size_t bytes = 0;
    for (size_t s = 0; s < segments->count; s++) bytes += segments->all[s].bytes;
    return bytes;
}

ferry_status ferry__segments_add(struct segments *segments, struct device *device, const struct saved_context *saved,
                                 size_t bytes, size_t alignment) {
    struct segment segment = {.bytes = round_up(bytes, GRANULE)};
    const ferry_status status = ferry__block_take(device, saved, segment.bytes, alignment, &segment.block);
    if (status == FERRY_OK) segments->all[segments->count++] = segment;
    return status;
}

static bool track_segment(struct segment *segment) {
    return (segment->used = calloc(segment->bytes / GRANULE / 64 + 1, sizeof *segment->used)) != NULL;
}

bool ferry__segments_track(struct segments *segments) {
    ferry__segments_untrack(segments);
    segments->is_tracked = true;
    for (size_t s = 0; s < segments->count && segments->is_tracked; s++)
        segments->is_tracked = track_segment(&segments->all[s]);
    return segments->is_tracked;
}

void ferry__segments_untrack(struct segments *segments) {
    for (size_t s = 0; s < segments->count; s++) {
        free(segments->all[s].used);
        segments->all[s].used = NULL;
    }
    segments->is_tracked = false;
    segments->next_segment = segments->next_granule = 0;
}

void ferry__segments_mark(struct segments *segments, uint64_t place, size_t bytes, bool is_used) {
    uint64_t *used = segments->all[place_segment(place)].used;
    const size_t first = place_offset(place) / GRANULE, last = (place_offset(place) + bytes) / GRANULE;
    for (size_t word = first / 64; word <= last / 64; word++) {
        const uint64_t mask = (word == first / 64 ? UINT64_MAX << first % 64 : UINT64_MAX) &
                              (word == last / 64 ? UINT64_MAX >> (63 - last % 64) : UINT64_MAX);
        used[word] = is_used ? used[word] | mask : used[word] & ~mask;
    }
}

/* The first granule in [from, end) that is used, or that is free; else `end`. */
static size_t find_granule(const uint64_t *used, size_t from, size_t end, bool is_used) {
    for (; from < end; from = round_up(from + 1, 64)) {
        const uint64_t bits = (is_used ? used[from / 64] : ~used[from / 64]) >> from % 64;
        if (bits) return min_size(from + (size_t)__builtin_ctzll(bits), end);
    }
    return end;
}

/* The offset of room that starts in the granules [from, to), or NOWHERE. */
static size_t find_room(const struct segment *segment, size_t from, size_t to, uintptr_t host, size_t bytes,
                        size_t alignment) {
    const size_t granules = segment->bytes / GRANULE;
    for (to = min_size(to, granules); (from = find_granule(segment->used, from, to, false)) < to;) {
        const size_t offset = from * GRANULE + (host - segment->block.address - from * GRANULE) % alignment;
        const size_t end = (offset + bytes) / GRANULE + 1;
        if (end > granules) break;
        if ((from = find_granule(segment->used, offset / GRANULE, end, true)) == end) return offset;
    }
    return NOWHERE;
}

/* Each new segment adds a quarter, so that there are few. */
static ferry_status add_segment(struct segments *segments, struct device *device, const struct saved_context *saved,
                                size_t needed, size_t wanted, size_t *number) {
    for (*number = 1; *number < segments->count && segments->all[*number].bytes;) ++*number;
    if (*number == MAX_SEGMENTS || needed >> OFFSET_BITS)
        return ferry__fail(FERRY_NO_DEVICE_MEMORY, "the copy cannot grow any more. Release it and upload again");
    struct segment segment = {0};
    const size_t ample = max_size(max_size(wanted, ferry__segments_bytes(segments) / 4), SMALLEST_SEGMENT);
    const size_t sizes[] = {max_size(needed, ample), max_size(needed, wanted), needed};
    ferry_status status = FERRY_NO_DEVICE_MEMORY;
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes && status == FERRY_NO_DEVICE_MEMORY; i++)
        status = ferry__block_take(device, saved, segment.bytes = round_up(sizes[i], WINDOW), GRANULE, &segment.block);
    if (status != FERRY_OK) return status;
    if (!track_segment(&segment)) {
        ferry__block_return(device, saved, &segment.block);
        return ferry__fail_no_memory();
    }
    free(segments->all[*number].used); /* a returned segment is tracked too */
    segments->all[*number] = segment;
    segments->count = max_size(segments->count, *number + 1);
    return FERRY_OK;
}

ferry_status ferry__segments_allocate(struct segments *segments, struct device *device,
                                      const struct saved_context *saved, uintptr_t host, size_t bytes, size_t alignment,
                                      size_t wanted, uint64_t *place) {
    size_t number = segments->next_segment, offset = NOWHERE;
    for (size_t turn = 0; turn <= segments->count && offset == NOWHERE; turn++) {
        number = (segments->next_segment + turn) % segments->count;
        offset = find_room(&segments->all[number], turn == 0 ? segments->next_granule : 0,
                           turn == segments->count ? segments->next_granule : SIZE_MAX, host, bytes, alignment);
    }
    if (offset == NOWHERE) {
        const ferry_status status = add_segment(segments, device, saved, bytes + alignment + GRANULE, wanted, &number);
        if (status != FERRY_OK) return status;
        offset = find_room(&segments->all[number], 0, SIZE_MAX, host, bytes, alignment);
    }
    ferry__segments_mark(segments, *place = make_place(number, offset), bytes, true);
    segments->next_segment = number;
    segments->next_granule = (offset + bytes) / GRANULE + 1;
    return FERRY_OK;
}

void ferry__segment_return(struct segments *segments, size_t segment, struct device *device,
                           const struct saved_context *saved) {
    ferry__block_return(device, saved, &segments->all[segment].block);
    free(segments->all[segment].used);
    segments->all[segment] = (struct segment){0};
}
