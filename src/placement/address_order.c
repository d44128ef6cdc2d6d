#include "placement/address_order.h"

#include "base/thread_pool.h"

struct planner {
    _Alignas(CACHE_LINE) struct plan_writer writer;
    struct translator translator;
    const struct map *map;
    struct fault *fault;
    struct zone targets;
    struct set_cursor cursor;
    size_t ends[MAX_SEGMENTS];
};

static uint64_t place_of_run(struct planner *planner, const struct part *part, size_t index) {
    if (planner->translator.map) return run_offset(part, index, planner->map->granule_log2);
    const uintptr_t start = run_start(part->runs[index]);
    return extent_place(extent_reaching(planner->translator.layout, start, &planner->cursor), start);
}

static void plan_runs(struct planner *planner, const struct part *part) {
    for (size_t i = 0; i < part->run_count;) {
        const uint64_t run = part->runs[i], place = place_of_run(planner, part, i);
        const bool is_string = holds_string(part, i);
        uintptr_t end = run_end(run);
        for (i++; i < part->run_count && run_start(part->runs[i]) == end &&
                  run_flags(part->runs[i]) == run_flags(run) && holds_string(part, i) == is_string;
             i++)
            end = run_end(part->runs[i]);
        const size_t bytes = end - run_start(run);
        const unsigned marks = piece_marks(0, is_string ? CONTENT_STRING : CONTENT_ANY);
        if (is_one_piece(place, bytes))
            plan_add_piece(&planner->writer, place, run_start(run), bytes, run_flags(run), marks);
        else
            ferry__plan_add_run(&planner->writer, place, run_start(run), bytes, run_flags(run), marks);
        size_t *last = &planner->ends[place_segment(place)];
        *last = max_size(*last, place_offset(place) + bytes);
    }
}

static NOINLINE void plan_wide_slot(struct planner *planner, uintptr_t slot, uint64_t place, enum role role,
                                    unsigned flags) {
    struct wide_slot wide = {.host = slot, .role = (uint16_t)role};
    const bool is_spare = (flags & CLASS_MASK) == RUN_SPARE && role >= ROLE_SPARE;
    if (is_spare) wide.flags = (uint16_t)flags;
    if (!is_spare && role < ROLE_HOST_ONLY) {
        wide.host_value = load_word(slot);
        wide.device_value = ferry__pointer_send(&planner->translator, slot, role, planner->fault);
    }
    ferry__plan_add_wide_slot(&planner->writer, place, wide);
}

/* A fresh walk has just seen where the owners lead, so a kept granule is proof enough for them. */
ALWAYS_INLINE uint64_t place_of_target(struct planner *planner, uint64_t host, enum role role) {
    if (!host) return NULL_PLACE;
    if (planner->translator.map && role == ROLE_OWNER)
        return map_offset_fast(planner->map, &planner->targets, host, planner->map->granule_log2);
    return ferry__place_of(&planner->translator, host);
}

static void plan_slots(struct planner *planner, const struct part *part) {
    enum { GROUPS_AHEAD = 8 };
    size_t line_run = 0;
    for (size_t g = 0; g < part->group_count; g++) {
        const uint64_t group = part->groups[g];
        const enum role role = group_role(group);
        const bool is_narrow = (role == ROLE_OWNER || role == ROLE_REFERENCE) && group_base(group) % POINTER_BYTES == 0;
        const char *ahead = (const char *)group_base(part->groups[min_size(g + GROUPS_AHEAD, part->group_count - 1)]);
        __builtin_prefetch(ahead);
        __builtin_prefetch(ahead + CACHE_LINE);
        while (run_end(part->runs[line_run]) <= (group_base(group) & ~(uintptr_t)(LINE - 1))) line_run++;
        uintptr_t end = 0, distance = 0;
        size_t index = line_run;
        for (unsigned mask = group_mask(group); mask; mask &= mask - 1) {
            const uintptr_t slot = group_slot(group, mask);
            if (slot >= end) {
                while ((end = run_end(part->runs[index])) <= slot) index++;
                distance = place_of_run(planner, part, index) - run_start(part->runs[index]);
            }
            const uint64_t target = is_narrow ? place_of_target(planner, load_word(slot), role) : NOWHERE;
            if (LIKELY(target != NOWHERE))
                plan_add_slot(&planner->writer, slot + distance, target, role);
            else
                plan_wide_slot(planner, slot, slot + distance, role, run_flags(part->runs[index]));
        }
    }
}

static void plan_part(void *context, size_t index, int worker) {
    struct planner *planner = (struct planner *)context + worker;
    plan_runs(planner, &planner->map->parts[index]);
    plan_slots(planner, &planner->map->parts[index]);
}

static bool finish(struct plan *plan, struct planner *planners, size_t count) {
    const struct translator *translator = &planners->translator;
    struct plan_writer *writers[MAX_THREADS];
    struct set_cursor cursor = {0};
    plan->segment_count = translator->segments->count;
    for (size_t i = 0; i < count; i++) {
        writers[i] = &planners[i].writer;
        for (size_t s = 0; s < plan->segment_count; s++) plan->ends[s] = max_size(plan->ends[s], planners[i].ends[s]);
    }
    memcpy(plan->piece_ends, plan->ends, sizeof plan->ends);
    FOR_EACH_IN_SET(const struct extent, array, &translator->layout->arrays, 0, ADDRESS_LIMIT, &cursor) {
        size_t *end = &plan->ends[place_segment(array->place)];
        *end = max_size(*end, place_offset(array->place) + max_size(extent_bytes(array), 1));
    }
    if (!ferry__plan_finish(plan, writers, count)) return false;
    FOR_EACH_IN_SET(const struct extent, array, &translator->layout->arrays, 0, ADDRESS_LIMIT, &cursor)
    ferry__plan_reserve(plan, array->place, extent_bytes(array));
    plan->bytes = planners->map->bytes;
    return true;
}

void ferry__plan_in_address_order(struct plan *plan, const struct map *map, const struct translator *translator,
                                  bool watches_all, int threads, struct fault *fault) {
    struct arena scratch = {0};
    const size_t count = max_size(min_size((size_t)threads, map->part_count), 1);
    struct planner *planners = ferry__arena_take(&scratch, count * sizeof *planners);
    plan->watches_all = watches_all;
    for (size_t i = 0; planners && i < count; i++)
        planners[i] = (struct planner){.writer.plan = plan, .translator = *translator, .map = map, .fault = fault};
    if (planners) ferry__thread_pool_for((int)count, map->part_count, plan_part, planners);
    if (!planners || !finish(plan, planners, count)) ferry__fault_no_memory(fault);
    ferry__arena_free(&scratch);
}
