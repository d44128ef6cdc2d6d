/* Gives each block a place as the walk names it. Where that cannot be done, the walk stops and gives way to the map. */
#include "plan/placer.h"

#define FIRST_CAREFUL_BYTES (4 * KIB)
enum { FEW_ELEMENTS = 8 };

static void put_link(struct placer *placer, struct span_stream *stream, uint64_t place, const struct statement *said) {
    const uint64_t slot = make_slot(place, said->first, info_role(said->info)) | SLOT_IS_LINK;
    ferry__add_links(placer, stream, put_slot(stream, slot), 1, said->bytes, info_flags(said->info),
                     marks_of(said->info));
}

static NOINLINE void add_unusual_pieces(struct placer *placer, const struct statement *said, uint64_t place) {
    const unsigned marks = marks_of(said->info);
    const unsigned flags = said->info & INFO_CONST_ROOT ? RUN_DATA | GOES_UP : info_flags(said->info);
    const size_t spare_bytes = info_extra_bytes(said->info);
    struct plan_writer *writer = &placer->writer;
    const bool is_whole = said->bytes && is_one_piece(place, said->bytes) && total_bytes(said) <= LONGEST_COVERED;
    const bool is_scouted = said->info & INFO_SCOUTED;
    if (!is_whole || is_scouted) {
        struct long_block *block = ferry__vector_add(&placer->long_blocks, sizeof *block, 1);
        if (block)
            *block = (struct long_block){
                {said->first, said->bytes, place}, total_bytes(said), flags, marks, is_scouted, is_whole};
        else
            ferry__walk_no_memory(placer->walker);
    }
    ferry__plan_add_run(writer, place, said->first, said->bytes, flags, marks | is_whole);
    if (spare_bytes)
        ferry__plan_add_run(writer, place + said->bytes, said->first + said->bytes, spare_bytes,
                            RUN_SPARE | (flags & DIRECTION_MASK), piece_marks(0, info_content(said->info)));
    else if (!said->bytes)
        plan_add_piece(writer, place, said->first, 1, RUN_GAP, 0);
}

/* Threads can share the elements of an array that has a task of its own. */
static void push_objects(struct placer *placer, const struct statement *said, uint64_t place) {
    const struct piece *end = (const struct piece *)placer->writer.pieces.next;
    const unsigned kind = info_kind(said->info);
    if (said->bytes <= WINDOW && !info_extra_bytes(said->info) &&
        said->bytes <= FEW_ELEMENTS * type_of(placer->walker->walk, kind)->size)
        ferry__push_pieces(placer, end - 1, end);
    else
        ferry__push_array(placer, (struct placed){said->first, said->bytes, place}, kind);
}

static NOINLINE void place_without_slot(struct placer *placer, const struct statement *said, uint64_t place) {
    struct walk_order *order = placer->order;
    if (said->info & INFO_SCOUTED) return;
    if (!(said->info & INFO_ROOT)) {
        give_way(placer);
        return;
    }
    if (order->roots_done == 0) order->plan->watches_all = atomic_load(&order->types->has_automatic);
    while (order->graph->roots[order->roots_done].host != said->first) order->roots_done++;
    order->root_places[order->roots_done++] = place;
}

/* The next block starts past this one's end pointer. */
ALWAYS_INLINE size_t room_for(const struct statement *said) {
    return round_up(said->first % MIN_ALIGNMENT + total_bytes(said) + 1, MIN_ALIGNMENT);
}

ALWAYS_INLINE void note_last(struct placer *placer, const struct statement *said, uint64_t place) {
    placer->writer.bytes += total_bytes(said);
    placer->last = (struct placed){said->first, total_bytes(said), place};
    placer->after_last = (const struct piece *)placer->writer.pieces.next;
    if (said->info & INFO_TABLE) placer->table = placer->last;
}

/* `stream` is NULL for a block that no slot leads to. */
static NOINLINE void claim_and_place(struct placer *placer, const struct statement *said, struct span_stream *stream,
                                     uint64_t slot_place) {
    const uint64_t info = said->info;
    ferry__settle(placer->walker);
    if (!ferry__claim_block(placer, said->first, total_bytes(said))) {
        if (stream && !info_extra_bytes(info) && !(info & INFO_TABLE))
            put_link(placer, stream, slot_place, said);
        else if (!(info & INFO_SCOUTED))
            give_way(placer);
        return;
    }
    const struct graph *graph = placer->order->graph;
    const bool has_margins = info & INFO_ROOT && graph->margin_before;
    if (has_margins && ferry__take_space(placer, graph->margin_before, false) == NULL_PLACE) return;
    uint64_t place = ferry__take_space(placer, room_for(said), info_kind(info));
    if (place == NULL_PLACE) return;
    place += said->first % MIN_ALIGNMENT;
    if (info < INFO_CONST_ROOT && said->bytes && is_one_piece(place, said->bytes))
        plan_add_piece(&placer->writer, place, said->first, said->bytes, info_flags(info), marks_of(info) | 1);
    else
        add_unusual_pieces(placer, said, place);
    if (stream)
        put_slot(stream, make_slot(slot_place, place, info_role(info)));
    else
        place_without_slot(placer, said, place);
    note_last(placer, said, place);
    note_settled(placer);
    if (placer->writer.is_out_of_memory)
        give_way(placer);
    else if (info_kind(info) && said->bytes)
        push_objects(placer, said, place);
    if (has_margins && graph->margin_after) {
        ferry__take_space(placer, graph->margin_after, false);
        note_settled(placer);
    }
    if (!(info & INFO_TABLE) && (!(info & INFO_SINGLE) || info >> 32) && info_content(info) < CONTENT_REALS)
        ferry__note_holder(placer, placer->last);
}

/* A short block goes the quick way, with its spare capacity if it has any. */
static void place_block(struct placer *placer, const struct statement *said) {
    const uint64_t info = said->info;
    uint64_t slot_place = 0;
    struct span_stream *stream = said->slot ? ferry__reserve_slot(placer, said->slot, &slot_place) : NULL;
    if (said->slot && !stream) return;
    const bool is_short =
        stream && ((uint32_t)info & USUAL_MASK) == USUAL_INFO && said->bytes && total_bytes(said) <= WINDOW;
    const bool is_shared = is_short && tests_blocks(placer) && is_covered(&placer->order->coverage, said->first);
    if (is_shared && info < INFO_TABLE) {
        put_link(placer, stream, slot_place, said);
    } else if (!is_short || is_shared || placer->next_place + room_for(said) > placer->tested_limit ||
               !stream_has_room(&placer->writer.pieces, placer->next_place, 2 * sizeof(struct piece))) {
        claim_and_place(placer, said, stream, slot_place);
    } else {
        const uint64_t place = placer->next_place + said->first % MIN_ALIGNMENT;
        placer->next_place += room_for(said);
        plan_add_piece(&placer->writer, place, said->first, said->bytes, info_flags(info), marks_of(info) | 1);
        if (info_extra_bytes(info))
            plan_add_piece(&placer->writer, place + said->bytes, said->first + said->bytes, info_extra_bytes(info),
                           RUN_SPARE | (info_flags(info) & DIRECTION_MASK), piece_marks(0, info_content(info)));
        put_slot(stream, make_slot(slot_place, place, ROLE_OWNER));
        note_last(placer, said, place);
        if (info_extra_bytes(info) && info_kind(info)) ferry__note_holder(placer, placer->last);
    }
}

/* A reference is looked for in the last block and in its own object only as a short cut. */
ALWAYS_INLINE uint64_t nearby_place(const struct placer *placer, uintptr_t value) {
    const struct span_stream *pieces = &placer->writer.pieces;
    const struct piece *end = (const struct piece *)pieces->next;
    const bool has_later = end != placer->after_last && pieces->open && end != span_items(pieces->open);
    const struct placed last = has_later ? block_of(pieces->open, end - 1) : placer->last;
    if (last.first && value - last.first <= last.bytes) return last.place + (value - last.first);
    if (placer->window.reach && value - placer->window.first < placer->window.reach + POINTER_BYTES)
        return (uint64_t)placer->writer.slots[IN_OBJECT].key * CHUNK + value + placer->window.shift;
    const struct placed *array = &placer->object;
    return array->first && value - array->first <= array->bytes ? array->place + (value - array->first) : NOWHERE;
}

static void place_pointer(struct placer *placer, uintptr_t slot, uintptr_t value, enum role role) {
    uint64_t place;
    struct span_stream *stream = ferry__reserve_slot(placer, slot, &place);
    if (!stream) return;
    const uint64_t target = value ? nearby_place(placer, value) : NULL_PLACE;
    if (target != NOWHERE)
        put_slot(stream, make_slot(place, target, role));
    else if (value < ADDRESS_LIMIT)
        put_link(placer, stream, place, &(struct statement){slot, value, 0, make_info(SAID_WORD, role, 0, 0, 0)});
    else
        give_way(placer);
}

static void push_rows(struct placer *placer, const struct statement *said) {
    struct walker *walker = placer->walker;
    ferry__settle(walker);
    if (has_stopped(walker->walk)) return; /* the table may have no place */
    struct task task =
        make_task(walker, said->first, info_kind(said->slot), TASK_ROWS | TASK_CLAIMED, placer->table.place);
    task.row_info = said->slot | info_extra_bytes(said->info) << 32;
    ferry__hold_until_scanned(placer, task.place, said->bytes * POINTER_BYTES);
    ferry__tasks_push_many(walker, task, said->bytes);
}

static void place_wide_slot(struct placer *placer, const struct statement *said) {
    enum holder unused;
    const uint64_t place = ferry__slot_place(placer, said->slot, &unused);
    const struct wide_slot wide = {
        .host = said->slot, .role = (uint16_t)info_role(said->info), .flags = (uint16_t)info_flags(said->info)};
    if (place != NULL_PLACE) ferry__plan_add_wide_slot(&placer->writer, place, wide);
}

void ferry__place_statement(struct placer *placer, uintptr_t slot, uintptr_t first, size_t bytes, uint64_t info) {
    const struct statement said = {slot, first, bytes, info};
    const enum said what = info_said(info);
    const enum role role = info_role(info);
    if (has_stopped(placer->walker->walk)) return;
    if (what == SAID_BLOCK && (role == ROLE_OWNER || role == ROLE_REFERENCE)) {
        if (first)
            place_block(placer, &said);
        else if (slot)
            place_pointer(placer, slot, 0, ROLE_OWNER);
    } else if (what == SAID_OBJECT) {
        ferry__enter_array(placer, (struct placed){first, bytes, slot});
    } else if (what == SAID_TABLE) {
        placer->table = (struct placed){first, bytes, slot};
    } else if (what == SAID_ENDS) {
        place_pointer(placer, slot, first, ROLE_REFERENCE);
        place_pointer(placer, slot + POINTER_BYTES, first + bytes, ROLE_REFERENCE);
    } else if (what == SAID_ROWS) {
        push_rows(placer, &said);
    } else if (what == SAID_WORD && !slot) {
        return;
    } else if (what == SAID_WORD && role == ROLE_REFERENCE) {
        place_pointer(placer, slot, first, ROLE_REFERENCE);
    } else if (what != SAID_OTHER && role >= ROLE_SPARE) {
        place_wide_slot(placer, &said);
    } else if (what != SAID_BLOCK || first || slot) {
        give_way(placer);
    }
}

uint64_t ferry__table_place(const struct walker *walker) { return walker->placer->table.place; }

struct placer *ferry__add_placer(struct consumer *consumer, struct walker *walker) {
    struct walk_order *order = (struct walk_order *)consumer;
    struct placer *placer = ferry__arena_take(&order->coverage.arena, sizeof *placer);
    if (!placer) return NULL;
    *placer = (struct placer){.writer.plan = order->plan,
                              .order = order,
                              .walker = walker,
                              .careful_until = walker->index == 0 ? FIRST_CAREFUL_BYTES : 0};
    ferry__plan_writer_flush(&placer->writer); /* so that no stream seems to be open */
    order->placers[walker->index] = placer;
    return placer;
}
