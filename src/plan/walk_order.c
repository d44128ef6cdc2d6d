#include "plan/walk_order.h"

#include "base/sorted_set.h"
#include "plan/placer.h"

/* Huge blocks do not touch each other, or the walk would have stopped. They must not touch a covered one either. */
static bool list_blocks(struct walk_order *order) {
    for (struct placer **placer = order->placers; placer < order->placers + MAX_THREADS; placer++) {
        const struct long_block *blocks = *placer ? (*placer)->long_blocks.items : NULL;
        for (size_t i = 0; blocks && i < (*placer)->long_blocks.count; i++) {
            const bool is_huge = blocks[i].total_bytes > LONGEST_COVERED;
            if (!is_huge && !blocks[i].is_scouted) continue;
            struct long_block *listed = ferry__vector_add(&order->listed_blocks, sizeof *listed, 1);
            const uintptr_t first = blocks[i].where.first;
            if (!listed || (is_huge && ferry__coverage_meets(&order->coverage, first, first + blocks[i].total_bytes)))
                return false;
            *listed = blocks[i];
        }
    }
    return ferry__sort_items(&order->listed_blocks, sizeof(struct long_block));
}

static bool finish(struct walk_order *order) {
    struct plan *plan = order->plan;
    struct plan_writer *writers[MAX_THREADS];
    size_t count = 0;
    for (struct placer **placer = order->placers; placer < order->placers + MAX_THREADS; placer++) {
        if (!*placer) continue;
        writers[count++] = &(*placer)->writer;
        if ((*placer)->links) (*placer)->links->end = (*placer)->next_link;
    }
    if (!ferry__close_space(order) || !ferry__plan_finish(plan, writers, count)) return false;
    plan->is_dense = true;
    for (size_t s = 0; s < plan->segment_count; s++)
        for (uint64_t place = make_place(s, 0); place_offset(place) < plan->ends[s]; place += CHUNK)
            if (!plan_chunk(plan, place)->lists[PIECES]) plan->is_dense = false;
    return plan->watches_all || !atomic_load(&order->types->has_automatic) || ferry__plan_watch_all(plan);
}

bool ferry__plan_in_walk_order(struct plan *plan, struct shape_log *shape, struct walk_result *result,
                               const struct graph *graph, uint64_t *root_places, struct early_sender *sender,
                               struct fault *fault) {
    struct walk_order order = {.consumer = {.record_size = sizeof(struct piece),
                                            .add_placer = ferry__add_placer,
                                            .table_place = ferry__table_place,
                                            .settle = ferry__settle,
                                            .step = ferry__scan_step,
                                            .pause = ferry__pause,
                                            .list_singles = ferry__list_singles},
                               .plan = plan,
                               .sender = sender,
                               .graph = graph,
                               .types = shape->types,
                               .root_places = root_places,
                               .space.limit = SIZE_MAX};
    for (size_t i = 0; i < graph->root_count; i++) root_places[i] = NULL_PLACE;
    const bool is_planned =
        ferry__walk_with(result, graph, &(struct walk_options){.consumer = &order.consumer, .shape = shape}, fault) &&
        finish(&order) && list_blocks(&order) && ferry__resolve_links(&order);
    for (struct placer **placer = order.placers; placer < order.placers + MAX_THREADS; placer++) {
        if (!*placer) continue;
        ferry__vector_free(&(*placer)->long_blocks);
        ferry__vector_free(&(*placer)->releases);
    }
    ferry__vector_free(&order.listed_blocks);
    ferry__arena_free(&order.coverage.arena);
    return is_planned;
}
