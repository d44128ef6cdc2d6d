#include "plan/placer.h"

ALWAYS_INLINE bool takes_slot(const struct placer *placer, uintptr_t slot) {
    const struct span_stream *slots = &placer->writer.slots[IN_OBJECT];
    return slot - placer->window.first < placer->window.reach && slot % POINTER_BYTES == 0 &&
           (uintptr_t)slots->next < (uintptr_t)slots->end;
}

void ferry__place_null(struct placer *placer, uintptr_t slot) {
    if (LIKELY(takes_slot(placer, slot)))
        put_slot(&placer->writer.slots[IN_OBJECT], NULL_PLACE << 16 | (slot + placer->window.shift));
    else
        ferry__place_statement(placer, slot, 0, 0, USUAL_INFO);
}

/* A row of a table that has lengths comes by itself. */
static NOINLINE void place_elsewhere(struct placer *placer, uintptr_t slot, uintptr_t first, size_t bytes,
                                     uint64_t info) {
    if (slot - placer->table.first < placer->table.bytes && !(info & INFO_TABLE) && first == load_word(slot))
        ferry__place_rows(placer, slot, 1, bytes, info);
    else
        ferry__place_statement(placer, slot, first, bytes, info);
}

ALWAYS_INLINE void place(struct placer *placer, uintptr_t slot, uintptr_t first, size_t bytes, uint64_t info,
                         bool is_table) {
    const uint64_t place = placer->next_place + first % MIN_ALIGNMENT;
    struct piece *piece = (struct piece *)placer->writer.pieces.next;
    if (UNLIKELY(!takes_slot(placer, slot) || bytes - 1 >= WINDOW ||
                 place + bytes >= (is_table ? placer->tested_limit : placer->limit) ||
                 (uintptr_t)piece + sizeof *piece > (uintptr_t)placer->writer.pieces.end)) {
        place_elsewhere(placer, slot, first, bytes, info);
        return;
    }
    if (is_table) placer->table = (struct placed){first, bytes, place};
    placer->writer.pieces.next = (char *)(piece + 1);
    placer->writer.bytes += bytes;
    placer->next_place = round_up(place + bytes + 1, MIN_ALIGNMENT); /* past this block's end pointer */
    *piece = (struct piece){make_run(first, bytes, info_flags(info)), (uint16_t)place, (uint16_t)(marks_of(info) | 1)};
    put_slot(&placer->writer.slots[IN_OBJECT], place << 16 | (slot + placer->window.shift));
}

void ferry__place_block(struct placer *placer, uintptr_t slot, uintptr_t first, size_t bytes, uint64_t info) {
    place(placer, slot, first, bytes, info, false);
}

/* A shared table ends the walk in any case, so it is not looked up. */
void ferry__place_table(struct placer *placer, uintptr_t slot, uintptr_t first, size_t bytes, uint64_t info) {
    place(placer, slot, first, bytes, info, true);
}

/* The cursors stay in registers. Returns how many it could place. */
ALWAYS_INLINE size_t place_even_rows(struct placer *placer, uintptr_t table, size_t count, size_t bytes, uint64_t info,
                                     bool tests) {
    struct span_stream *slots = &placer->writer.slots[IN_TABLE], *pieces = &placer->writer.pieces;
    size_t position = placer->table.place + (table - placer->table.first) - (uint64_t)slots->key * CHUNK;
    if (table - placer->table.first >= placer->table.bytes || position & ~(CHUNK - POINTER_BYTES) ||
        bytes - 1 >= WINDOW || !slots->end || !pieces->end)
        return 0;
    count = min_size(min_size(count, UINT8_MAX), (CHUNK - position) / POINTER_BYTES);
    count = min_size(count, (size_t)(slots->end - slots->next) / sizeof(uint64_t));
    uint64_t *const first_slot = (uint64_t *)slots->next, *slot = first_slot, *links = slot, next = placer->next_place;
    struct piece *piece = (struct piece *)pieces->next;
    const bool has_room = (size_t)(pieces->end - pieces->next) >= count * sizeof *piece;
    const uint64_t limit = has_room ? placer->tested_limit : 0, run = make_run(0, bytes, info_flags(info));
    for (const uint64_t *end = slot + count; slot < end; table += POINTER_BYTES, position += POINTER_BYTES) {
        const uintptr_t first = load_word(table);
        const enum finding found = tests ? look_up(&placer->order->coverage, first, bytes) : IS_NEW;
        if (found == IS_SHARED) {
            *slot++ = first << 16 | position | SLOT_IS_LINK;
            continue;
        }
        const uint64_t place = next + first % MIN_ALIGNMENT;
        if (found != IS_NEW || place + bytes >= limit) break;
        if (tests && links < slot)
            ferry__add_links(placer, slots, links, (size_t)(slot - links), bytes, info_flags(info), marks_of(info));
        *slot++ = place << 16 | position;
        *piece++ = (struct piece){first << ADDRESS_SHIFT | run, (uint16_t)place, (uint16_t)(marks_of(info) | 1)};
        next = round_up(place + bytes + 1, MIN_ALIGNMENT);
        links = slot;
    }
    if (tests && links < slot)
        ferry__add_links(placer, slots, links, (size_t)(slot - links), bytes, info_flags(info), marks_of(info));
    placer->writer.bytes += (size_t)(piece - (struct piece *)pieces->next) * bytes;
    placer->next_place = next;
    pieces->next = (char *)piece;
    slots->next = (char *)slot;
    return (size_t)(slot - first_slot);
}

void ferry__place_rows(struct placer *placer, uintptr_t slot, size_t count, size_t bytes, uint64_t info) {
    for (size_t done; count && !has_stopped(placer->walker->walk); count -= done, slot += done * POINTER_BYTES) {
        done = tests_blocks(placer) ? place_even_rows(placer, slot, count, bytes, info, true)
                                    : place_even_rows(placer, slot, count, bytes, info, false);
        if (done) continue;
        ferry__place_statement(placer, slot, load_word(slot), bytes, info);
        done = 1;
    }
}
