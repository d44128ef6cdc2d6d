#include "copy/relocation.h"

#include "copy/root_room.h"
#include "diagnose/path_walk.h"

#include <stdlib.h>

void ferry__relocation_free(struct relocation *relocation) {
    ferry__vector_free(&relocation->arrays);
    ferry__vector_free(&relocation->before);
    ferry__vector_free(&relocation->after);
}

static void set_places(struct extent *block, size_t count, uint64_t place) {
    for (size_t i = 0; i < count; i++)
        block[i].place = place == NOWHERE ? NOWHERE : place + (block[i].start - block->start);
}

bool ferry__keep_places(struct relocation *relocation, const ferry_copy *copy, const struct inventory *inventory) {
    const struct layout *old = &copy->directory.layout;
    const struct anchor *anchor = inventory->anchors.items, *anchors_end = anchor + inventory->anchors.count;
    struct extent *block = relocation->extents->items, *end = block + relocation->extents->count;
    struct set_cursor cursor = {0};
    for (size_t count; block < end; block += count) {
        count = ferry__block_length(block, end);
        uint64_t place = ferry__layout_place(old, block->start, block[count - 1].end, &cursor);
        relocation->has_new_places |= place == NOWHERE;
        if (place == NOWHERE) place = ferry__place_in_root_room(copy, block->start, block[count - 1].end);
        for (; anchor < anchors_end && anchor->address <= block[count - 1].end; anchor++)
            if (anchor->alignment && place != NOWHERE &&
                (segment_address(&copy->segments, place) - block->start) % anchor->alignment)
                place = NOWHERE;
        set_places(block, count, place);
        relocation->has_new_places |= place == NOWHERE;
    }
    const struct device_array *wanted = inventory->map.device_arrays.items;
    const size_t count = inventory->map.device_arrays.count;
    struct extent *arrays = count ? ferry__vector_add(&relocation->arrays, sizeof *arrays, count) : NULL;
    for (size_t i = 0; arrays && i < count; i++) {
        const struct extent *had = ferry__set_find(&old->arrays, wanted[i].slot, &cursor);
        const bool stays = had && extent_bytes(had) >= wanted[i].bytes;
        arrays[i] =
            (struct extent){wanted[i].slot, wanted[i].slot + wanted[i].bytes, .place = stays ? had->place : NOWHERE};
        relocation->has_new_places |= !stays;
    }
    return arrays || count == 0;
}

ferry_status ferry__refuse_moving_root(const struct relocation *relocation, const ferry_copy *copy) {
    for (size_t i = 0; i < copy->graph.root_count; i++) {
        const uintptr_t root = copy->roots[i].host;
        const struct extent *extent = root ? range_after(relocation->extents, root - 1) : NULL;
        if (!extent || extent->start > root || extent->place != NOWHERE) continue;
        return ferry__report_block(&copy->graph, root, false, FERRY_SHAPE_CHANGED,
                                   "the root has grown, or a new block is adjacent to it, so it would have to move on "
                                   "the device. Nothing was sent. Call ferry_reshape, and then ferry_device again");
    }
    return FERRY_OK;
}

static bool track_space(ferry_copy *copy) {
    if (copy->segments.is_tracked) return true;
    if (!ferry__segments_track(&copy->segments)) return false;
    const struct sorted_set *sets[] = {&copy->directory.layout.extents, &copy->directory.layout.arrays};
    struct set_cursor cursor = {0};
    for (size_t i = 0; i < 2; i++) FOR_EACH_IN_SET(const struct extent, extent, sets[i], 0, ADDRESS_LIMIT, &cursor)
    ferry__segments_mark(&copy->segments, extent->place, extent_bytes(extent), true);
    return true;
}

static size_t unplaced_bytes(const struct vector *list, size_t alignment) {
    const struct extent *extents = list->items;
    size_t bytes = 0;
    for (size_t i = 0; i < list->count; i++)
        if (extents[i].place == NOWHERE) bytes += extent_bytes(&extents[i]) + alignment + MIN_ALIGNMENT;
    return bytes;
}

static ferry_status allocate(struct relocation *relocation, ferry_copy *copy, const struct device_scope *scope,
                             size_t alignment) {
    if (!track_space(copy)) return ferry__fail_no_memory();
    /* A block that was dropped from the room has freed its part. */
    if (copy->root_room.end)
        ferry__segments_mark(&copy->segments, copy->root_room.place, extent_bytes(&copy->root_room), true);
    size_t wanted = unplaced_bytes(relocation->extents, alignment) + unplaced_bytes(&relocation->arrays, alignment);
    struct extent *block = relocation->extents->items, *end = block + relocation->extents->count;
    ferry_status status = FERRY_OK;
    for (size_t count; block < end && status == FERRY_OK; block += count) {
        count = ferry__block_length(block, end);
        if (block->place != NOWHERE) continue;
        const size_t bytes = block[count - 1].end - block->start;
        uint64_t place = NOWHERE;
        status = ferry__segments_allocate(&copy->segments, scope->device, &scope->saved, block->start, bytes, alignment,
                                          wanted, &place);
        set_places(block, count, place);
        wanted -= bytes;
    }
    struct extent *array = relocation->arrays.items;
    for (size_t i = 0; i < relocation->arrays.count && status == FERRY_OK; i++, array++) {
        if (array->place != NOWHERE) continue;
        status =
            ferry__segments_allocate(&copy->segments, scope->device, &scope->saved, 0, extent_bytes(array),
                                     device_array_alignment(extent_bytes(array), alignment), wanted, &array->place);
        wanted -= extent_bytes(array);
    }
    return status != FERRY_OK || ferry__baseline_fit(&copy->baseline, &copy->segments) ? status
                                                                                       : ferry__fail_no_memory();
}

bool ferry__add_place_copy(struct vector *copies, uint64_t to, uint64_t from, size_t bytes) {
    if (bytes == 0 || to == from) return true;
    struct place_copy *last = copies->count ? (struct place_copy *)copies->items + copies->count - 1 : NULL;
    if (last && last->to + last->bytes == to && (from == NOWHERE ? last->from : last->from + last->bytes) == from &&
        (from == NOWHERE) == (last->from == NOWHERE)) {
        last->bytes += bytes;
        return true;
    }
    struct place_copy *entry = ferry__vector_add(copies, sizeof *entry, 1);
    if (entry) *entry = (struct place_copy){to, from, bytes};
    return entry != NULL;
}

/* What is not sent keeps its contents, if it was the same sort of data before. Otherwise it starts as zeros, and so
 * does new spare capacity. */
static bool carry_extent(struct relocation *relocation, const struct layout *old, const struct extent *extent,
                         enum movement movement, struct set_cursor *cursor) {
    const bool is_spare = (extent->flags & CLASS_MASK) == RUN_SPARE;
    const bool is_sent = ferry__moving_runs(movement) >> extent->flags & 1 && extent->mark != MARK_CARRIED;
    if (extent->flags == RUN_GAP || (is_sent && !is_spare)) return true;
    struct vector *clears = is_sent ? &relocation->after : &relocation->before;
    uintptr_t at = extent->start;
    bool is_listed = true;
    FOR_EACH_EXTENT(had, old, extent->start, extent->end, cursor) {
        if (had->flags == RUN_GAP || (had->flags & GOES_UP && !(extent->flags & GOES_UP))) continue;
        const uintptr_t from = max_size(had->start, extent->start), to = min_size(had->end, extent->end);
        is_listed &= ferry__add_place_copy(clears, extent_place(extent, at), NOWHERE, from - at);
        if (!is_sent)
            is_listed &= ferry__add_place_copy(&relocation->before, extent_place(extent, from), extent_place(had, from),
                                               to - from);
        at = to;
    }
    return is_listed && ferry__add_place_copy(clears, extent_place(extent, at), NOWHERE, extent->end - at);
}

static bool carry_array(struct relocation *relocation, const struct layout *old, const struct extent *array) {
    const struct extent *had = ferry__set_find(&old->arrays, array->start, &(struct set_cursor){0});
    const size_t kept = had ? min_size(extent_bytes(had), extent_bytes(array)) : 0;
    return (!had || ferry__add_place_copy(&relocation->before, array->place, had->place, kept)) &&
           ferry__add_place_copy(&relocation->before, array->place + kept, NOWHERE, extent_bytes(array) - kept);
}

ferry_status ferry__relocate(struct relocation *relocation, ferry_copy *copy, const struct device_scope *scope,
                             size_t alignment, enum movement movement) {
    const ferry_status status = relocation->has_new_places ? allocate(relocation, copy, scope, alignment) : FERRY_OK;
    if (status != FERRY_OK) return status;
    const struct layout *old = &copy->directory.layout;
    const struct extent *extents = relocation->extents->items, *arrays = relocation->arrays.items;
    struct set_cursor cursor = {0};
    for (size_t i = 0; i < relocation->extents->count; i++)
        if (!carry_extent(relocation, old, &extents[i], movement, &cursor)) return ferry__fail_no_memory();
    for (size_t i = 0; i < relocation->arrays.count; i++)
        if (!carry_array(relocation, old, &arrays[i])) return ferry__fail_no_memory();
    return FERRY_OK;
}

bool ferry__relocation_layout(const struct relocation *relocation, struct map *map, struct layout *layout) {
    SWAP(struct vector, layout->far_bases, map->far_bases);
    return ferry__set_append(&layout->extents, relocation->extents->items, relocation->extents->count) &&
           ferry__set_append(&layout->arrays, relocation->arrays.items, relocation->arrays.count);
}

ferry_status ferry__run_place_copies(ferry_copy *copy, const struct device_scope *scope, const struct vector *copies) {
    if (copies->count == 0) return FERRY_OK;
    const struct place_copy *listed = copies->items;
    struct copy_entry *entries = calloc(copies->count, sizeof *entries);
    if (!entries) return ferry__fail_no_memory();
    for (size_t i = 0; i < copies->count; i++) {
        const struct place_copy step = listed[i];
        entries[i] =
            (struct copy_entry){segment_address(&copy->segments, step.to),
                                step.from == NOWHERE ? 0 : segment_address(&copy->segments, step.from), step.bytes};
        if (step.from == NOWHERE)
            ferry__baseline_note(&copy->baseline, step.to, NULL, step.bytes, NOTED_EXACTLY);
        else
            ferry__baseline_copy(&copy->baseline, step.to, step.from, step.bytes);
    }
    const ferry_status status = ferry__transfer_list(scope, entries, copies->count);
    free(entries);
    return status;
}
