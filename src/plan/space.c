/* Hands out device memory to the threads of a walk. Each takes a room of a few chunks, and fills it by itself. A short
 * block lies in one chunk. A long one that would waste much of a room gets exactly its bytes beside the rooms.
 *
 *     segment 0   [ root array | room of thread 0 | room of thread 1 ]
 *     segment 1   [ room of thread 1 | long block | room of thread 0 | ...
 *
 * There is one segment, of any size, until chunks are sent early. */
#include "plan/placer.h"

#define LARGEST_ROOM (8 * CHUNK)
#define SEGMENT_UNIT (2 * MIB) /* a GPU's page */
enum { SIZED_SEGMENTS = MAX_SEGMENTS / 2 /* the others are for the copy to grow into */ };

/* A third to a half. There are few such sizes, so the device's kept blocks fit the next upload too. */
static size_t growth(size_t bytes) {
    const size_t third = max_size(bytes / 3, SEGMENT_UNIT);
    return round_up(third, max_size((size_t)1 << (62 - __builtin_clzll(third)), SEGMENT_UNIT));
}

/* A graph of which little can be sent early is not worth any unused memory. */
static void size_segment(struct walk_order *order, size_t needed) {
    struct space *space = &order->space;
    struct early_sender *sender = order->sender;
    const size_t early_bytes = space->earlier_bytes + space->next - space->late_bytes, more = growth(early_bytes);
    const size_t bytes = space->segment && needed <= more ? more : round_up(needed + more, SEGMENT_UNIT);
    if (atomic_load(&sender->is_over) || space->earlier_bytes + bytes > sender->budget ||
        space->segment == SIZED_SEGMENTS ||
        (space->segment && atomic_load(&space->finished_chunks) * CHUNK < early_bytes / 16)) {
        space->limit = SIZE_MAX;
        atomic_store(&sender->is_over, true);
    } else {
        space->limit = sender->segment_bytes[space->segment] = bytes;
        atomic_store(&sender->sized_segments, space->segment + 1);
    }
}

void ferry__size_first_segment(struct walk_order *order) {
    spin_lock(&order->space.locked);
    if (atomic_load(&order->sender->sized_segments) == 0) size_segment(order, order->space.next);
    spin_unlock(&order->space.locked);
}

/* The space is locked. */
static uint64_t advance(struct placer *placer, size_t bytes) {
    struct space *space = &placer->order->space;
    struct plan *plan = placer->order->plan;
    if (space->next + bytes > space->limit) {
        plan->ends[space->segment++] = space->next;
        plan->first_chunks[space->segment] = plan->chunk_count;
        space->earlier_bytes += space->limit;
        space->next = 0;
        size_segment(placer->order, bytes);
    }
    const size_t end = space->next + bytes;
    if (end >> OFFSET_BITS || end > placer->order->graph->device_bytes + LARGEST_ROOM * MAX_THREADS) {
        give_way(placer);
        return NULL_PLACE;
    }
    if (!ferry__plan_add_chunks(plan, plan->first_chunks[space->segment] + divide_up(end, CHUNK))) {
        ferry__walk_no_memory(placer->walker);
        return NULL_PLACE;
    }
    space->next = end;
    return make_place(space->segment, end - bytes);
}

/* The last room that was taken returns what it has left, so one thread alone leaves no gaps. */
static bool return_room(struct space *space, const struct placer *placer) {
    const bool is_last = placer->room_end && placer->room_end == make_place(space->segment, space->next);
    if (is_last) space->next = place_offset(placer->next_place);
    return is_last;
}

static bool take_room(struct placer *placer, size_t bytes) {
    struct space *space = &placer->order->space;
    spin_lock(&space->locked);
    return_room(space, placer);
    size_t size = round_up(space->next + bytes, CHUNK) - space->next;
    if (space->next + size > space->limit) size = round_up(size, CHUNK);
    const uint64_t place = advance(placer, size);
    spin_unlock(&space->locked);
    if (place == NULL_PLACE) return false;
    placer->next_place = place;
    placer->room_end = place + size;
    ferry__open_chunk(placer, place);
    return true;
}

/* Other blocks may share its first and last chunk, and nothing counts those. */
static uint64_t take_exactly(struct placer *placer, size_t bytes, bool is_scanned) {
    struct space *space = &placer->order->space;
    spin_lock(&space->locked);
    const bool has_returned = return_room(space, placer);
    const uint64_t place = advance(placer, bytes);
    if (place != NULL_PLACE && (place + bytes) % CHUNK) ferry__mark_late(placer, place + bytes, 1);
    if (!is_scanned) space->late_bytes += bytes;
    spin_unlock(&space->locked);
    if (has_returned) {
        ferry__leave_chunk(placer);
        placer->next_place = placer->room_end = 0;
    }
    if (place == NULL_PLACE) return place;
    if (place % CHUNK) ferry__mark_late(placer, place, 1);
    if (is_scanned) ferry__hold_until_pause(placer, place, bytes);
    return place;
}

static uint64_t take_from_room(struct placer *placer, size_t bytes) {
    const uint64_t place = placer->next_place;
    placer->next_place += bytes;
    while (placer->chunk_end < placer->next_place) ferry__open_chunk(placer, placer->chunk_end);
    return place;
}

uint64_t ferry__take_space(struct placer *placer, size_t bytes, bool is_scanned) {
    const size_t room = min_size(max_size(placer->writer.bytes / 16, CHUNK), LARGEST_ROOM);
    if (bytes <= WINDOW + 2 * MIN_ALIGNMENT) {
        while (placer->next_place + bytes > placer->chunk_end) {
            placer->next_place = placer->chunk_end;
            if (placer->next_place < placer->room_end)
                ferry__open_chunk(placer, placer->next_place);
            else if (!take_room(placer, room))
                return NULL_PLACE;
        }
        return take_from_room(placer, bytes);
    }
    const bool fits = placer->next_place + bytes <= placer->room_end, is_short = bytes <= max_size(room / 8, CHUNK / 4);
    if (!fits && is_short && !take_room(placer, room)) return NULL_PLACE;
    const uint64_t place = fits || is_short ? take_from_room(placer, bytes) : take_exactly(placer, bytes, is_scanned);
    if (!is_scanned && place != NULL_PLACE) ferry__mark_late(placer, place, bytes);
    return place;
}

bool ferry__close_space(struct walk_order *order) {
    struct space *space = &order->space;
    struct plan *plan = order->plan;
    for (struct placer **placer = order->placers; placer < order->placers + MAX_THREADS; placer++)
        if (*placer && return_room(space, *placer)) break;
    plan->ends[space->segment] = space->next;
    plan->segment_count = space->segment + 1;
    memcpy(plan->piece_ends, plan->ends, sizeof plan->ends);
    return space->earlier_bytes + space->next <= order->graph->device_bytes;
}
