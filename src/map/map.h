/* The map layer: sorts a walk's records into disjoint runs, and gives each host address its offset in one device block.
 *
 * Host memory is seen as granules of the graph's largest alignment. A granule is kept if a run, or the address just
 * past one, touches it, and kept granules stay in order. So touching bytes still touch, alignment holds, and no end
 * pointer equals the start of another block. */
#ifndef FERRY_MAP_H
#define FERRY_MAP_H

#include "describe/walk.h"

/* Where runs lie densely, a bit for each granule finds an offset with one popcount instead of a search. */
struct cell {
    uint64_t kept;
    size_t offset; /* of its first kept granule */
};

/* Whole cells, which know every run that lies in them. */
struct zone {
    uintptr_t start;
    size_t bytes;
    const struct cell *cells;
};

enum { ZONES_PER_PART = 3, MIN_GRANULE_LOG2 = 4 };

/* A device-only array is aligned as cudaMalloc would align it, where that wastes little. */
static inline size_t device_array_alignment(size_t bytes, size_t graph_alignment) {
    return max_size(graph_alignment, bytes >= WINDOW ? 256 : 1);
}

/* A stretch of the address space, built by one thread. */
struct part {
    uint64_t *runs;
    uint32_t *granules; /* kept granules before each run's first, within the part */
    uint64_t *groups;
    atomic_bool *strings; /* for each run, whether it holds a string that a kernel may change; or NULL */
    size_t run_count, group_count;
    uintptr_t start, end; /* of its runs */
    size_t offset, device_bytes;
    size_t bytes, pointers;
    unsigned run_kinds; /* bit f is set if a live run has flags f */
    bool has_unaligned_slots;
    unsigned zone_count;
    struct zone zones[ZONES_PER_PART]; /* only while the map is built */
};

/* Zeros are an empty map. */
struct map {
    struct arena arena;
    struct part *parts;
    uint64_t *part_starts, *part_offsets;
    size_t part_count;
    struct zone *zones;
    uint64_t *zone_starts;
    size_t zone_count;
    unsigned granule_log2;
    size_t mapped_bytes; /* on the device; the device-only arrays follow */
    size_t device_bytes;
    size_t objects, bytes, pointers, tail_padding;
    unsigned run_kinds;
    bool has_unaligned_slots;
    struct vector far_bases;
    struct vector device_arrays;
};

/* Walks the graph and maps it. The caller frees `map` whatever the result. */
void ferry__map_build(struct map *map, const struct graph *graph, struct fault *fault);
/* Maps what a walk found. It takes over the logs, the far bases and the device-only arrays. */
void ferry__map_from_walk(struct map *map, struct walk_result *result, int threads, struct fault *fault);
void ferry__map_free(struct map *map);

static inline bool holds_string(const struct part *part, size_t index) {
    return part->strings && run_flags(part->runs[index]) == (RUN_DATA | GOES_UP) &&
           atomic_load_explicit(&part->strings[index], memory_order_relaxed);
}

/* One run of a map; `part` is NULL if there is none. */
struct place {
    const struct part *part;
    size_t index;
};

static inline uint64_t place_run(struct place place) { return place.part->runs[place.index]; }

static inline size_t run_offset(const struct part *part, size_t index, unsigned granule_log2) {
    return part->offset + ((size_t)part->granules[index] << granule_log2) +
           (run_start(part->runs[index]) & ((1u << granule_log2) - 1));
}

/* The last run that starts at or before an address, or a device offset. */
struct place ferry__map_find(const struct map *map, uintptr_t address);
struct place ferry__map_find_offset(const struct map *map, size_t offset);
/* The run after `place`, or the first run if `place` is none. */
struct place ferry__map_next(const struct map *map, struct place place);

/* The run that holds an address; none for a gap. */
struct place ferry__map_holder(const struct map *map, uintptr_t address);

/* For addresses in, or just past, something that the graph holds. Otherwise NOWHERE. */
size_t ferry__map_offset(const struct map *map, uintptr_t address);
uintptr_t ferry__map_address(const struct map *map, size_t offset);

/* An address such that exactly the graph's bytes below it lie below `offset` on the device. */
uintptr_t ferry__map_boundary(const struct map *map, size_t offset);

/* The first slot that starts in [low, high), or 0. */
uintptr_t ferry__map_first_slot(const struct map *map, uintptr_t low, uintptr_t high);

/* The slot that holds the byte at `address`, or 0. `role` may be NULL. */
uintptr_t ferry__map_slot_at(const struct map *map, uintptr_t address, enum role *role);

/* The runs and slot groups of one part that meet the addresses [low, high). */
struct slice {
    const struct part *part;
    uintptr_t low, high;
    size_t first_run, end_run, first_group, end_group;
};

/* Start with {.low, .high} and zeros; false when no part is left. */
bool ferry__map_next_slice(const struct map *map, struct slice *slice);

/* The bits of a group's slots that start in the slice. */
static inline unsigned slice_mask(const struct slice *slice, uint64_t group) {
    const uintptr_t base = group_base(group);
    unsigned mask = group_mask(group);
    if (UNLIKELY(base < slice->low)) mask &= ~0u << divide_up(slice->low - base, POINTER_BYTES);
    if (UNLIKELY(base + LINE > slice->high))
        mask &= base >= slice->high ? 0 : (1u << divide_up(slice->high - base, POINTER_BYTES)) - 1;
    return mask;
}

static inline const struct cell *zone_cell(const struct zone *zone, uintptr_t address, unsigned granule_log2) {
    return &zone->cells[(address - zone->start) >> granule_log2 >> 6];
}

/* Makes `zone` the one that holds an address, if there is one. It starts as zeros, and is kept for the next call. */
ALWAYS_INLINE bool seek_zone(const struct map *map, struct zone *zone, uintptr_t address) {
    if (LIKELY(address - zone->start < zone->bytes)) return true;
    if (map->zone_count) *zone = map->zones[last_at_most(map->zone_starts, map->zone_count, address)];
    return address - zone->start < zone->bytes;
}

/* Like ferry__map_offset, but it may accept any address of a kept granule. */
ALWAYS_INLINE size_t map_offset_fast(const struct map *map, struct zone *zone, uintptr_t address,
                                     unsigned granule_log2) {
    if (!seek_zone(map, zone, address)) return ferry__map_offset(map, address);
    const struct cell *cell = zone_cell(zone, address, granule_log2);
    const uint64_t up_to = cell->kept << (63 - (address >> granule_log2) % 64);
    if (UNLIKELY(!(up_to >> 63))) return NOWHERE;
    return cell->offset + (((size_t)__builtin_popcountll(up_to) - 1) << granule_log2) +
           (address & ((1u << granule_log2) - 1));
}

#endif
