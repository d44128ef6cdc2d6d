#include "image/snapshot.h"

#include "diagnose/verify.h"
#include "pack/bytes.h"

#include <stdlib.h>

/* A function's twin in an image is its place in the table, from 1. */
static bool number_functions(struct function_table *table, const ferry_options *options) {
    if (options->function_count == 0) return true;
    ferry_function *numbered = calloc(options->function_count, sizeof *numbered);
    if (!numbered) return false;
    for (size_t i = 0; i < options->function_count; i++)
        numbered[i] = (ferry_function){options->functions[i].host, (void (*)(void))(i + 1)};
    const bool filled = ferry__function_table_fill(table, numbered, options->function_count);
    free(numbered);
    return filled;
}

ferry_status ferry__snapshot_take(struct snapshot *snapshot, const struct graph *graph, const ferry_options *options) {
    const struct map *map = &snapshot->map;
    const ferry_status status = options->verify ? ferry__verify(graph) : FERRY_OK;
    if (status != FERRY_OK) return status;
    struct fault fault = {0};
    snapshot->graph = graph;
    ferry__map_build(&snapshot->map, graph, &fault);
    if (fault.status != FERRY_OK) return ferry__snapshot_report(snapshot, &fault);
    snapshot->bytes = map->mapped_bytes;
    snapshot->tail_padding = map->tail_padding;
    snapshot->alignment = (size_t)1 << map->granule_log2;
    snapshot->has_far_bases = map->far_bases.count > 0;
    SWAP(struct vector, snapshot->layout.far_bases, snapshot->map.far_bases);
    snapshot->segments.all[0].block.address = IMAGE_BASE;
    return number_functions(&snapshot->functions, options) ? FERRY_OK : ferry__fail_no_memory();
}

void ferry__snapshot_free(struct snapshot *snapshot) {
    ferry__function_table_free(&snapshot->functions);
    ferry__layout_free(&snapshot->layout);
    ferry__map_free(&snapshot->map);
}

ferry_status ferry__snapshot_report(const struct snapshot *snapshot, const struct fault *fault) {
    return ferry__report(snapshot->graph, &snapshot->map, fault);
}

size_t ferry__snapshot_offset(struct snapshot *snapshot, uintptr_t address) {
    return map_offset_fast(&snapshot->map, &snapshot->zone, address, snapshot->map.granule_log2);
}

bool ferry__snapshot_holds(const struct snapshot *snapshot, uintptr_t first, size_t bytes) {
    return ferry__map_holder(&snapshot->map, first).part && ferry__map_holder(&snapshot->map, first + bytes - 1).part;
}

unsigned ferry__snapshot_roles(const struct snapshot *snapshot, uintptr_t first, size_t bytes) {
    const uintptr_t end = first + bytes;
    unsigned roles = 0;
    for (uintptr_t slot; first < end && (slot = ferry__map_first_slot(&snapshot->map, first, end)); first = slot + 1) {
        enum role role;
        if (ferry__map_slot_at(&snapshot->map, slot, &role)) roles |= 1u << role;
    }
    return roles;
}

static bool is_marked(uint64_t group) {
    return group_role(group) <= ROLE_REFERENCE && group_base(group) % POINTER_BYTES == 0;
}

bool ferry__snapshot_odd_slots(const struct snapshot *snapshot, struct vector *records) {
    const struct map *map = &snapshot->map;
    for (const struct part *part = map->parts; part < map->parts + map->part_count; part++) {
        for (size_t g = 0; g < part->group_count; g++) {
            const uint64_t group = part->groups[g];
            if (is_marked(group) || group_role(group) > ROLE_FUNCTION) continue;
            for (unsigned mask = group_mask(group); mask; mask &= mask - 1) {
                uint64_t *odd = ferry__vector_add(records, sizeof *odd, 1);
                if (!odd) return false;
                *odd =
                    make_odd_slot(ferry__map_offset(map, group_slot(group, mask)), group_role(group) == ROLE_FUNCTION);
            }
        }
    }
    return true;
}

/* `origin` is where the offset 0 would be. */
static void gather_runs(const struct map *map, const struct slice *slice, uintptr_t origin) {
    enum { BATCH_PIECES = 512 };
    const struct part part = *slice->part;
    const unsigned granule_log2 = map->granule_log2;
    const size_t first = slice->first_run, end = slice->end_run;
    struct piece pieces[BATCH_PIECES];
    size_t count = 0, base = 0;
    for (size_t i = first; i < end; i++) {
        uint64_t run = part.runs[i];
        size_t offset = run_offset(&part, i, granule_log2);
        if ((run & CLASS_MASK) != RUN_DATA) continue;
        /* Only the runs at the two ends can reach out of the slice. */
        if (UNLIKELY(i == first || i == end - 1)) {
            const uintptr_t low = max_size(run_start(run), slice->low), high = min_size(run_end(run), slice->high);
            if (low >= high) continue;
            offset += low - run_start(run);
            run = make_run(low, high - low, run_flags(run));
        }
        if (UNLIKELY(count == BATCH_PIECES || offset - base > UINT16_MAX)) {
            ferry__gather_pieces(pieces, count, (char *)(origin + base), LIVE_RUNS);
            count = 0;
            base = offset;
        }
        pieces[count++] = (struct piece){run, .position = (uint16_t)(offset - base)};
    }
    ferry__gather_pieces(pieces, count, (char *)(origin + base), LIVE_RUNS);
}

struct frame {
    const struct map *map;
    struct translator translator;
    struct zone targets;
    size_t begin, bytes;
    char *data;
    uint64_t *marks;
    struct fault *fault;
};

static uint64_t saved_value(struct frame *frame, uintptr_t slot, enum role role, uint64_t run) {
    if (role >= ROLE_DEVICE_ONLY) return role == ROLE_KEEP && (run & CLASS_MASK) == RUN_DATA ? load_word(slot) : 0;
    const uint64_t host = load_word(slot);
    if (!host) return 0;
    const size_t offset =
        role == ROLE_OWNER ? map_offset_fast(frame->map, &frame->targets, host, frame->map->granule_log2) : NOWHERE;
    return LIKELY(offset != NOWHERE) ? IMAGE_BASE + offset
                                     : ferry__pointer_send(&frame->translator, slot, role, frame->fault);
}

/* The common case: aligned owners in one run, which lead into the zone of the pointer before. `at` is where `base`
 * would be in the frame. Returns the slots that are left. */
ALWAYS_INLINE unsigned translate_owners(struct frame *frame, uintptr_t base, unsigned mask, size_t at) {
    const struct map *map = frame->map;
    const unsigned granule_log2 = map->granule_log2;
    struct zone targets = frame->targets;
    const uintptr_t data = (uintptr_t)frame->data + at;
    const size_t skipped = (size_t)__builtin_ctz(mask), word = (at + skipped * POINTER_BYTES) / POINTER_BYTES;
    const uint64_t marks = mask >> skipped;
    frame->marks[word / 64] |= marks << word % 64;
    frame->marks[word / 64 + 1] |= marks >> 1 >> (63 - word % 64);
    for (; mask; mask &= mask - 1) {
        const size_t place = (size_t)__builtin_ctz(mask) * POINTER_BYTES;
        const uint64_t host = load_word(base + place);
        if (!host) continue; /* the data holds that zero already */
        if (UNLIKELY(host - targets.start >= targets.bytes)) break;
        const size_t offset = map_offset_fast(map, &targets, host, granule_log2);
        if (UNLIKELY(offset == NOWHERE)) break;
        store_word((void *)(data + place), IMAGE_BASE + offset);
    }
    return mask;
}

/* An unaligned slot may reach into the margins. */
static void translate_slots(struct frame *frame, const struct slice *slice) {
    const struct part *part = slice->part;
    size_t line_run = slice->first_run;
    for (size_t g = slice->first_group; g < slice->end_group; g++) {
        const uint64_t group = part->groups[g];
        unsigned mask = slice_mask(slice, group);
        while (mask && run_end(part->runs[line_run]) <= (group_base(group) & ~(uintptr_t)(LINE - 1))) line_run++;
        if (mask && group_role(group) == ROLE_OWNER && is_marked(group)) {
            const uint64_t run = part->runs[line_run];
            const uintptr_t base = group_base(group),
                            last = base + (uintptr_t)(31 - __builtin_clz(mask)) * POINTER_BYTES;
            if (last < run_end(run))
                mask = translate_owners(frame, base, mask,
                                        run_offset(part, line_run, frame->map->granule_log2) + (base - run_start(run)) -
                                            frame->begin);
        }
        for (size_t index = line_run; mask; mask &= mask - 1) {
            const uintptr_t slot = group_slot(group, mask);
            while (run_end(part->runs[index]) <= slot) index++;
            const size_t at = run_offset(part, index, frame->map->granule_log2) +
                              (slot - run_start(part->runs[index])) - frame->begin;
            store_word((void *)((uintptr_t)frame->data + at),
                       saved_value(frame, slot, group_role(group), part->runs[index]));
            if (is_marked(group) && at < frame->bytes)
                frame->marks[at / POINTER_BYTES / 64] |= UINT64_C(1) << at / POINTER_BYTES % 64;
        }
    }
}

/* NOLINTNEXTLINE(readability-non-const-parameter): they are written through the frame. */
void ferry__snapshot_pack(const struct snapshot *snapshot, size_t begin, size_t bytes, char *data, uint64_t *marks,
                          struct fault *fault) {
    const struct map *map = &snapshot->map;
    struct frame frame = {map,   {&snapshot->layout, &snapshot->segments, &snapshot->functions, .map = map},
                          {0},   begin,
                          bytes, data,
                          marks, fault};
    struct slice whole = {.low = ferry__map_boundary(map, begin), .high = ferry__map_boundary(map, begin + bytes)};
    for (struct slice slice = whole; ferry__map_next_slice(map, &slice);)
        gather_runs(map, &slice, (uintptr_t)data - begin);
    const uintptr_t first = map->has_unaligned_slots ? ferry__map_address(map, begin) : NOWHERE;
    const uintptr_t cut_slot = first == NOWHERE ? 0 : ferry__map_slot_at(map, first, NULL);
    if (cut_slot) whole.low = cut_slot;
    for (struct slice slice = whole; ferry__map_next_slice(map, &slice);) translate_slots(&frame, &slice);
}
