#include "map/build.h"

#include "base/thread_pool.h"

#include <stdlib.h>

void *ferry__map_worker_buffer(struct map_worker *builder, struct buffer *buffer, size_t bytes) {
    if (bytes > buffer->size) {
        buffer->size = bytes + bytes / 4;
        buffer->bytes = ferry__arena_take(builder->scratch, buffer->size);
    }
    if (!buffer->bytes) ferry__fault_no_memory(builder->fault);
    return buffer->bytes;
}

static void build_part(void *context, size_t index, int worker) {
    struct map_worker *builder = (struct map_worker *)context + worker;
    struct part part = builder->map->parts[index]; /* a copy, since neighbours share cache lines */
    if (!ferry__runs_are_apart(&part)) {
        ferry__sort_runs(builder, &part);
        if (!ferry__runs_are_apart(&part)) ferry__merge_runs(builder->map, &part, builder->fault);
    }
    ferry__lay_out(builder, &part);
    ferry__sort_groups(builder, &part);
    ferry__merge_groups(&part, builder->fault);
    if (part.run_count) {
        part.start = run_start(part.runs[0]);
        part.end = run_end(part.runs[part.run_count - 1]);
    }
    builder->map->parts[index] = part;
}

static bool join_parts(struct map *map) {
    const size_t parts = map->part_count;
    if (!(map->part_starts = ferry__arena_take(&map->arena, 2 * parts * sizeof(uint64_t)))) return false;
    map->part_offsets = map->part_starts + parts;
    map->part_count = 0;
    for (size_t i = 0; i < parts; i++) {
        if (map->parts[i].run_count == 0) continue;
        struct part *part = &map->parts[map->part_count];
        if (i != map->part_count) *part = map->parts[i];
        map->part_offsets[map->part_count] = part->offset = map->mapped_bytes;
        map->part_starts[map->part_count++] = part->start & ~(WINDOW - 1);
        map->mapped_bytes += part->device_bytes;
        map->bytes += part->bytes;
        map->pointers += part->pointers;
        map->run_kinds |= part->run_kinds;
        map->has_unaligned_slots |= part->has_unaligned_slots;
    }
    return true;
}

static void place_device_arrays(struct map *map) {
    struct device_array *arrays = map->device_arrays.items;
    map->device_bytes = map->mapped_bytes;
    for (size_t i = 0; i < map->device_arrays.count; i++) {
        const size_t alignment = device_array_alignment(arrays[i].bytes, (size_t)1 << map->granule_log2);
        arrays[i].offset = round_up(map->device_bytes, alignment);
        /* One byte more is for its end pointer. */
        map->device_bytes = min_size(arrays[i].offset + arrays[i].bytes + 1, SIZE_MAX / 4);
    }
}

struct string_marks {
    const struct map *map;
    const struct log_block *blocks;
};

/* The log has only each string's start. One that reaches the end of a window goes on in the next run. */
static void mark_block(void *context, size_t index, int worker) {
    const struct string_marks *marks = context;
    const struct log_block *block = &marks->blocks[index];
    for (size_t i = 0; i < block->count; i++) {
        struct place place = ferry__map_find(marks->map, block->records[i] >> ADDRESS_SHIFT);
        for (uintptr_t end = 0; place.part && (!end || run_start(place_run(place)) == end);
             place = ferry__map_next(marks->map, place)) {
            if (atomic_load_explicit(&place.part->strings[place.index], memory_order_relaxed)) break;
            atomic_store_explicit(&place.part->strings[place.index], true, memory_order_relaxed);
            if ((end = run_end(place_run(place))) % WINDOW) break;
        }
    }
    (void)worker;
}

static bool mark_strings(struct map *map, const struct log *strings, int threads) {
    for (struct part *part = map->parts; strings->record_count && part < map->parts + map->part_count; part++) {
        if (!(part->strings = ferry__arena_take(&map->arena, part->run_count))) return false;
        memset(part->strings, 0, part->run_count);
    }
    ferry__thread_pool_for(threads, strings->blocks.count, mark_block,
                           &(struct string_marks){map, strings->blocks.items});
    return true;
}

void ferry__map_from_walk(struct map *map, struct walk_result *result, int threads, struct fault *fault) {
    map->granule_log2 = (unsigned)__builtin_ctzll(result->alignment);
    map->objects = result->objects;
    map->tail_padding = result->tail_padding;
    map->far_bases = result->far_bases;
    map->device_arrays = result->device_arrays;
    result->far_bases = result->device_arrays = (struct vector){0};
    /* Where pointers are few beside the bytes, searching for each costs less than zones would. */
    const bool wants_zones = result->slots.record_count * 64 >= result->runs.record_count;
    if (!ferry__partition(map, result, threads)) {
        ferry__fault_no_memory(fault);
        return;
    }
    struct arena scratch = {0};
    struct map_worker builders[MAX_THREADS];
    for (int i = 0; i < threads; i++)
        builders[i] = (struct map_worker){.map = map, .fault = fault, .scratch = &scratch, .wants_zones = wants_zones};
    ferry__thread_pool_for(threads, map->part_count, build_part, builders);
    /* Other faults need the map to be named. */
    if (fault->status != FERRY_NO_MEMORY &&
        (!join_parts(map) || !ferry__join_zones(map, threads) || !mark_strings(map, &result->strings, threads)))
        ferry__fault_no_memory(fault);
    place_device_arrays(map);
    if (fault->status == FERRY_OK) ferry__map_assert_invariants(map);
    ferry__arena_free(&scratch);
}

void ferry__map_build(struct map *map, const struct graph *graph, struct fault *fault) {
    struct walk_result result;
    *map = (struct map){0};
    ferry__walk(&result, graph, NULL, fault);
    if (fault->status == FERRY_OK) ferry__map_from_walk(map, &result, graph->threads, fault);
    ferry__walk_result_free(&result);
}

void ferry__map_free(struct map *map) {
    ferry__arena_free(&map->arena);
    ferry__vector_free(&map->far_bases);
    ferry__vector_free(&map->device_arrays);
    *map = (struct map){0};
}
