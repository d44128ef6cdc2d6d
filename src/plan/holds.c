/* Finds out when a chunk is finished, so that it can be packed while its objects are still in the cache.
 *
 * A chunk is held by the thread that fills it, and by each piece or byte in it that waits in a task. A thread counts
 * its releases by itself. At a pause it first gives its spans to their chunks, and then takes the releases off. The
 * thread that leaves a chunk with no hold sends it. */
#include "plan/placer.h"

enum {
    OPEN_HOLD = 1 << 20, /* more than all that other threads can take off meanwhile */
    FIRST_CHUNKS = READY_CHUNKS
};

static void add_release(struct placer *placer, struct release release) {
    struct release *room = ferry__vector_add(&placer->releases, sizeof release, 1);
    if (room)
        *room = release;
    else
        ferry__walk_no_memory(placer->walker);
}

static void hold(const struct placer *placer, uint64_t place, size_t amount) {
    atomic_fetch_add_explicit(&plan_chunk(placer->order->plan, place)->holds, (int)amount, memory_order_relaxed);
}

void ferry__leave_chunk(struct placer *placer) {
    if (placer->chunk_end) add_release(placer, (struct release){placer->chunk_end - CHUNK, OPEN_HOLD - placer->named});
    placer->chunk_end = placer->named = 0;
    placer->joinable = NULL;
}

void ferry__open_chunk(struct placer *placer, uint64_t place) {
    if (placer->chunk_end == chunk_place(place) + CHUNK) return;
    ferry__leave_chunk(placer);
    hold(placer, place, OPEN_HOLD);
    placer->chunk_end = chunk_place(place) + CHUNK;
}

void ferry__hold_until_pause(struct placer *placer, uint64_t place, size_t bytes) {
    for (uint64_t at = chunk_place(place); at < place + bytes; at += CHUNK) {
        hold(placer, at, 1);
        add_release(placer, (struct release){at, 1});
    }
}

void ferry__hold_until_scanned(const struct placer *placer, uint64_t place, size_t bytes) {
    for (uint64_t at = place, next; at < place + bytes; at = next) {
        next = min_size(chunk_place(at) + CHUNK, place + bytes);
        hold(placer, at, next - at);
    }
}

void ferry__mark_late(const struct placer *placer, uint64_t place, size_t bytes) {
    for (uint64_t at = chunk_place(place); at < place + bytes; at += CHUNK) {
        atomic_uint *kinds = &plan_chunk(placer->order->plan, at)->kinds;
        if (!(atomic_load_explicit(kinds, memory_order_relaxed) & CHUNK_IS_LATE))
            atomic_fetch_or_explicit(kinds, CHUNK_IS_LATE, memory_order_relaxed);
    }
}

void ferry__scan_other_chunk(struct placer *placer, uint64_t chunk_place) {
    if (placer->scanned.amount) add_release(placer, placer->scanned);
    placer->scanned = (struct release){chunk_place, 0};
}

/* A slot in a block that may have been sent must not be found. The map then lays the graph out. */
static void forget_blocks(struct placer *placer) {
    placer->table = placer->holder = placer->object = (struct placed){0};
    placer->window.reach = 0;
    placer->recent_count = 0;
    placer->joinable = NULL;
    placer->after_last = (const struct piece *)placer->writer.pieces.next;
    note_settled(placer);
}

/* While one thread of several walks, all of them do better to pack afterwards. A scout sets the pace of its walk, and
 * would be the one to talk to the device. */
static bool packs_early(const struct placer *placer) {
    const struct walk *walk = placer->walker->walk;
    return walk->parallel ? !walk->has_scout || !placer->order->sender->uses_queue : walk->graph->threads == 1;
}

static void take_releases_off(struct placer *placer) {
    struct walk_order *order = placer->order;
    const bool packs = packs_early(placer);
    const struct release *release = placer->releases.items;
    size_t finished = 0;
    for (const struct release *end = release + placer->releases.count; release < end; release++) {
        struct chunk *chunk = plan_chunk(order->plan, release->place);
        if (atomic_fetch_sub(&chunk->holds, (int)release->amount) != (int)release->amount || !packs ||
            chunk->kinds & CHUNK_IS_LATE)
            continue;
        finished++;
        if (placer->ready_count < READY_CHUNKS) placer->ready[placer->ready_count++] = release->place;
    }
    if (finished && atomic_fetch_add(&order->space.finished_chunks, finished) + finished >= FIRST_CHUNKS &&
        placer->writer.pointers > order->sender->fewest_pointers && atomic_load(&order->sender->sized_segments) == 0)
        ferry__size_first_segment(order);
}

void ferry__release_chunks(struct placer *placer) {
    struct early_sender *sender = placer->order->sender;
    const struct walker *walker = placer->walker;
    if (placer->releases.count && !has_stopped(walker->walk) && !atomic_load(&sender->is_over)) {
        ferry__plan_writer_flush(&placer->writer);
        forget_blocks(placer);
        if (placer->writer.is_out_of_memory)
            give_way(placer);
        else
            take_releases_off(placer);
    }
    placer->releases.count = 0;
    if (walker->index == 0) sender->serve(sender);
    size_t left = 0;
    for (size_t i = 0; i < placer->ready_count; i++)
        if (!has_stopped(walker->walk) && !sender->send(sender, placer->ready[i], walker->index))
            placer->ready[left++] = placer->ready[i];
    placer->ready_count = left;
}

bool ferry__pause(struct walker *walker, bool is_in_description) {
    struct placer *placer = walker->placer;
    if (!is_in_description) {
        ferry__scan_other_chunk(placer, placer->scanned.place);
        ferry__release_chunks(placer);
    } else if (walker->index == 0) {
        placer->order->sender->serve(placer->order->sender);
    }
    return walker->index == 0 || (placer->ready_count && atomic_load(&placer->order->sender->sized_segments));
}
