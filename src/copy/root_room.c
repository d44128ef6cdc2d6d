#include "copy/root_room.h"

#include "base/os.h"

#define WIDEST_MARGIN (16 * KIB)

static size_t root_bytes(const struct root *root) {
    return root->is_table ? (size_t)root->table.rows * POINTER_BYTES : root->count * root->type.size;
}

static size_t margin_for(size_t bytes) { return min_size(round_up(bytes, MIN_ALIGNMENT), WIDEST_MARGIN); }

void ferry__choose_root_margins(struct graph *graph, uintptr_t frame) {
    const struct root *root = graph->roots;
    if (graph->root_count != 1 || (!root->type.describe && !root->is_table)) return;
    const struct mapping variables = ferry__os_variables_around(root->host, frame);
    if (!variables.end || root_bytes(root) > variables.end - root->host) return;
    graph->margin_before = margin_for(root->host - variables.start + 1);
    graph->margin_after = margin_for(variables.end - root->host - root_bytes(root));
}

static void set_room(ferry_copy *copy, uintptr_t start, uintptr_t end, uint64_t place) {
    const struct graph *graph = &copy->graph;
    copy->root_room =
        (struct extent){start - graph->margin_before, end + graph->margin_after, .place = place - graph->margin_before};
}

void ferry__note_root_room(ferry_copy *copy) {
    const struct root *root = copy->roots;
    if (copy->graph.margin_before) set_room(copy, root->host, root->host + root_bytes(root), copy->root_places[0]);
}

size_t ferry__lay_out_with_room(ferry_copy *copy, const struct map *map) {
    const size_t before = round_up(copy->graph.margin_before, copy->alignment);
    /* The device-only arrays follow the blocks, and one of any size must stay aligned. */
    const size_t after =
        round_up(before + copy->graph.margin_after, device_array_alignment(SIZE_MAX, copy->alignment)) - before;
    const uintptr_t root = copy->roots[0].host;
    struct vector list = {0};
    bool is_listed = ferry__list_map_extents(&list, map);
    struct extent *block = list.items;
    for (size_t left = is_listed ? list.count : 0, count; left; left -= count, block += count) {
        count = ferry__block_length(block, block + left);
        const uintptr_t start = block->start, end = block[count - 1].end;
        const uint64_t place = ferry__map_offset(map, start) + (root > end ? 0 : before) + (root < start ? after : 0);
        for (size_t i = 0; i < count; i++) block[i].place = place + (block[i].start - start);
        if (start <= root && root <= end) set_room(copy, start, end, place);
    }
    is_listed = is_listed && ferry__set_append(&copy->directory.layout.extents, list.items, list.count);
    ferry__vector_free(&list);
    copy->directory.parts |= DIRECTORY_EXTENTS;
    return is_listed ? before + after : NOWHERE;
}

uint64_t ferry__place_in_root_room(const ferry_copy *copy, uintptr_t start, uintptr_t end) {
    const struct extent *room = &copy->root_room;
    if (!room->end || start < room->start || end > room->end) return NOWHERE;
    const uintptr_t root = copy->roots[0].host;
    const bool holds_root = start <= root && root <= end && copy->root_places[0] == extent_place(room, root);
    return holds_root ? extent_place(room, start) : NOWHERE;
}
