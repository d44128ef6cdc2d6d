/* Finds the place of a slot, and keeps the list of those that are links. A slot lies in its object, or in an array
 * that the description has just named. */
#include "plan/placer.h"

#define LINK_PAGE (8 * KIB - CACHE_LINE)
#define TESTED_BYTES (256 * KIB) /* after a link */
enum { SEARCHED_PIECES = 256 };

ALWAYS_INLINE bool holds_slot(const struct placed *block, uintptr_t slot) {
    return slot - block->first < block->bytes - (POINTER_BYTES - 1) && block->bytes >= POINTER_BYTES;
}

void ferry__note_holder(struct placer *placer, struct placed block) {
    placer->recent[placer->recent_count++ % RECENT_BLOCKS] = block;
}

/* Most arrays hold no slots, so a short one is noted only once a slot was found in it. */
static bool find_among_pieces(struct placer *placer, uintptr_t slot) {
    const struct span_stream *stream = &placer->writer.pieces;
    size_t searched = 0;
    ferry__settle(placer->walker);
    for (const struct span *span = stream->open; span && !placer->writer.is_out_of_memory; span = span->next) {
        const struct piece *first = span_items(span);
        for (const struct piece *piece = span == stream->open ? (struct piece *)stream->next : first + span->count;
             piece-- > first;) {
            if (++searched > SEARCHED_PIECES) return false;
            placer->holder = block_of(span, piece);
            if (piece->marks & 1 && piece_content(piece) < CONTENT_REALS && holds_slot(&placer->holder, slot))
                return true;
        }
    }
    return false;
}

static NOINLINE bool find_holder(struct placer *placer, uintptr_t slot) {
    size_t back = 1;
    const size_t count = min_size(placer->recent_count, RECENT_BLOCKS);
    while (back <= count && !holds_slot(&placer->recent[(placer->recent_count - back) % RECENT_BLOCKS], slot)) back++;
    if (back <= count)
        placer->holder = placer->recent[(placer->recent_count - back) % RECENT_BLOCKS];
    else if (!find_among_pieces(placer, slot))
        return false;
    if (back > 1 || count == 0) ferry__note_holder(placer, placer->holder);
    return true;
}

uint64_t ferry__slot_place(struct placer *placer, uintptr_t slot, enum holder *holder) {
    const struct placed *block = &placer->object;
    *holder = IN_OBJECT;
    if (LIKELY(slot % POINTER_BYTES == 0)) {
        if (slot - placer->window.first < placer->window.reach)
            return (uint64_t)placer->writer.slots[IN_OBJECT].key * CHUNK + slot + placer->window.shift;
        if (!holds_slot(block, slot)) {
            *holder = IN_TABLE;
            block = holds_slot(&placer->table, slot) ? &placer->table : &placer->holder;
        }
        if (holds_slot(block, slot) || find_holder(placer, slot)) return block->place + (slot - block->first);
    }
    give_way(placer);
    return NULL_PLACE;
}

/* Lets the quick way have the slots of the array that lie in the first stream's chunk. */
static void aim_at_array(struct placer *placer) {
    const struct placed array = placer->object;
    const uint64_t chunk = (uint64_t)placer->writer.slots[IN_OBJECT].key * CHUNK;
    const uint64_t begin = max_size(array.place, chunk), end = min_size(array.place + array.bytes, chunk + CHUNK);
    placer->window.first = array.first + (begin - array.place);
    placer->window.reach = end >= begin + POINTER_BYTES ? end - begin - (POINTER_BYTES - 1) : 0;
    placer->window.shift = begin - chunk - placer->window.first;
}

void ferry__enter_array(struct placer *placer, struct placed array) {
    placer->object = array;
    aim_at_array(placer);
}

/* A block that turns out to be shared must find the slots that lead to it in the open spans. */
void ferry__open_slots(struct placer *placer, enum holder holder, uint64_t place) {
    struct plan_writer *writer = &placer->writer;
    const bool is_other_chunk = place / CHUNK != writer->slots[holder].key;
    ferry__settle(placer->walker);
    ferry__span_open(writer, &writer->slots[holder], place, sizeof(uint64_t));
    if (writer->is_out_of_memory) give_way(placer);
    note_settled(placer);
    if (holder == IN_OBJECT && is_other_chunk) aim_at_array(placer);
}

struct span_stream *ferry__reserve_slot(struct placer *placer, uintptr_t slot, uint64_t *place) {
    enum holder holder;
    if ((*place = ferry__slot_place(placer, slot, &holder)) == NULL_PLACE) return NULL;
    struct span_stream *stream = &placer->writer.slots[holder];
    if (LIKELY(stream_has_room(stream, *place, sizeof(uint64_t)))) return stream;
    ferry__open_slots(placer, holder, *place);
    return has_stopped(placer->walker->walk) ? NULL : stream;
}

static NOINLINE bool add_link_page(struct placer *placer) {
    struct link_page *page = ferry__arena_cursor_take(&placer->cursor, &placer->order->coverage.arena, LINK_PAGE);
    if (!page) {
        ferry__walk_no_memory(placer->walker);
        return false;
    }
    *page = (struct link_page){placer->links, page->links + (LINK_PAGE - sizeof *page) / sizeof(struct link)};
    placer->links = page;
    placer->next_link = page->links;
    placer->links_end = page->end;
    return true;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the link keeps it, to write through. */
void ferry__add_links(struct placer *placer, const struct span_stream *stream, uint64_t *slots, size_t count,
                      size_t bytes, unsigned flags, unsigned marks) {
    const uint64_t chunk = (uint64_t)stream->key * CHUNK;
    if (UNLIKELY(bytes > UINT32_MAX)) give_way(placer);
    if (UNLIKELY(chunk + CHUNK != placer->linked_chunk)) ferry__mark_late(placer, chunk, 1);
    placer->linked_chunk = chunk + CHUNK;
    placer->has_plain_links |= marks >> 3 == 0;
    if (flags) {
        placer->tests_until = placer->writer.bytes + TESTED_BYTES;
        placer->limit = 0;
    }
    struct link *last = placer->next_link ? placer->next_link - 1 : NULL;
    if (last && slots == last->slots + last->count && last->bytes == bytes && last->marks == marks &&
        last->flags == flags && last->count + count <= UINT8_MAX)
        last->count += (uint8_t)count;
    else if (LIKELY(last && placer->next_link != placer->links_end) || add_link_page(placer))
        *placer->next_link++ = (struct link){slots, (uint32_t)bytes, (uint16_t)marks, (uint8_t)flags, (uint8_t)count};
}
