#include "plan/placer.h"

enum {
    TESTED_ROWS = 63 /* at a time, each with a bit in a word */,
    BYTES_AHEAD = 4096,
    ALLOCATOR_GAP = 32 /* at most, between neighbours */
};

/* Neighbouring slots of the last table, from `position` in their chunk on. */
struct rows {
    uintptr_t slot;
    size_t count, bytes;
    uint64_t info;
    size_t position;
};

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

/* The block's end must lie below `limit`. */
ALWAYS_INLINE bool takes_block(const struct placer *placer, uintptr_t first, size_t bytes, uint64_t limit) {
    const struct span_stream *pieces = &placer->writer.pieces;
    return bytes - 1 < WINDOW && placer->next_place + first % MIN_ALIGNMENT + bytes < limit &&
           (uintptr_t)pieces->next + sizeof(struct piece) <= (uintptr_t)pieces->end;
}

/* While blocks are met in the order of their addresses, the memory ahead holds what is walked and packed next. */
ALWAYS_INLINE void prefetch_ahead(uintptr_t address) { __builtin_prefetch((const char *)address + BYTES_AHEAD, 0, 2); }

ALWAYS_INLINE uint64_t put_block(struct placer *placer, uintptr_t slot, uintptr_t first, size_t bytes, uint64_t info) {
    const uint64_t place = placer->next_place + first % MIN_ALIGNMENT;
    struct piece *piece = (struct piece *)placer->writer.pieces.next;
    placer->writer.pieces.next = (char *)(piece + 1);
    if (placer->is_sequential) {
        prefetch_ahead(first);
        prefetch_ahead(first + CACHE_LINE);
    }
    placer->writer.bytes += bytes;
    placer->next_place = round_up(place + bytes + 1, MIN_ALIGNMENT); /* past this block's end pointer */
    *piece = (struct piece){make_run(first, bytes, info_flags(info)), (uint16_t)place, (uint16_t)(marks_of(info) | 1)};
    put_slot(&placer->writer.slots[IN_OBJECT], place << 16 | (slot + placer->window.shift));
    return place;
}

/* In a tree whose nodes know their parents, only that field leads to claimed blocks. The others need no look-up. */
static NOINLINE void place_tested_block(struct placer *placer, uintptr_t slot, uintptr_t first, size_t bytes,
                                        uint64_t info) {
    struct span_stream *slots = &placer->writer.slots[IN_OBJECT];
    uint8_t *const found_new = &placer->found_new[(slot - placer->walker->object) / POINTER_BYTES % TESTED_FIELDS];
    if (*found_new < UINT8_MAX && is_covered(&placer->order->coverage, first)) {
        *found_new = 0;
        ferry__add_links(placer, slots, put_slot(slots, first << 16 | (slot + placer->window.shift) | SLOT_IS_LINK), 1,
                         bytes, info_flags(info), marks_of(info));
    } else if (takes_block(placer, first, bytes, placer->tested_limit)) {
        if (*found_new < UINT8_MAX) ++*found_new;
        put_block(placer, slot, first, bytes, info);
    } else {
        ferry__place_statement(placer, slot, first, bytes, info);
    }
}

/* A row of a table that has lengths comes by itself. */
static NOINLINE void place_elsewhere(struct placer *placer, uintptr_t slot, uintptr_t first, size_t bytes,
                                     uint64_t info) {
    if (slot - placer->table.first < placer->table.bytes && first == load_word(slot))
        ferry__place_rows(placer, slot, 1, bytes, info);
    else
        ferry__place_statement(placer, slot, first, bytes, info);
}

void ferry__place_block(struct placer *placer, uintptr_t slot, uintptr_t first, size_t bytes, uint64_t info) {
    if (UNLIKELY(!takes_slot(placer, slot)))
        place_elsewhere(placer, slot, first, bytes, info);
    else if (LIKELY(takes_block(placer, first, bytes, placer->limit)))
        put_block(placer, slot, first, bytes, info);
    else if (tests_blocks(placer) && bytes - 1 < WINDOW)
        place_tested_block(placer, slot, first, bytes, info);
    else
        ferry__place_statement(placer, slot, first, bytes, info);
}

/* A shared table ends the walk in any case, so it is not looked up. */
void ferry__place_table(struct placer *placer, uintptr_t slot, uintptr_t first, size_t bytes, uint64_t info) {
    if (LIKELY(takes_slot(placer, slot) && takes_block(placer, first, bytes, placer->tested_limit)))
        placer->table = (struct placed){first, bytes, put_block(placer, slot, first, bytes, info)};
    else
        ferry__place_statement(placer, slot, first, bytes, info);
}

/* A bit for each row that starts in a block that was claimed. With no branch on that, the cache misses overlap. */
static NOINLINE uint64_t find_shared_rows(const struct coverage *coverage, uintptr_t table, size_t count) {
    uint64_t shared = 0;
    for (uintptr_t slot = table + count * POINTER_BYTES; slot > table;)
        shared = 2 * shared + is_covered(coverage, load_word(slot -= POINTER_BYTES));
    return shared;
}

ALWAYS_INLINE void link_rows(struct placer *placer, struct rows rows) {
    struct span_stream *slots = &placer->writer.slots[IN_TABLE];
    uint64_t *const slot = (uint64_t *)slots->next;
    slots->next = (char *)(slot + rows.count);
    for (size_t at = 0; at < rows.count * POINTER_BYTES; at += POINTER_BYTES)
        slot[at / POINTER_BYTES] = load_word(rows.slot + at) << 16 | (rows.position + at) | SLOT_IS_LINK;
    ferry__add_links(placer, slots, slot, rows.count, rows.bytes, info_flags(rows.info), marks_of(rows.info));
}

/* The cursors stay in registers. Returns how many rows it could place. */
ALWAYS_INLINE size_t place_new_rows(struct placer *placer, struct rows rows) {
    struct span_stream *slots = &placer->writer.slots[IN_TABLE], *pieces = &placer->writer.pieces;
    struct piece *piece = (struct piece *)pieces->next;
    if (!pieces->end || rows.bytes - 1 >= WINDOW) return 0;
    const size_t count = min_size(rows.count, (size_t)(pieces->end - pieces->next) / sizeof *piece);
    const uint64_t limit = placer->tested_limit, run = make_run(0, rows.bytes, info_flags(rows.info));
    const uint16_t marks = (uint16_t)(marks_of(rows.info) | 1);
    uint64_t *const slot = (uint64_t *)slots->next, next = placer->next_place;
    size_t row = 0;
    for (; row < count; row++) {
        const uintptr_t first = load_word(rows.slot + row * POINTER_BYTES);
        const uint64_t place = next + first % MIN_ALIGNMENT;
        if (place + rows.bytes >= limit) break;
        slot[row] = place << 16 | (rows.position + row * POINTER_BYTES);
        *piece++ = (struct piece){first << ADDRESS_SHIFT | run, (uint16_t)place, marks};
        next = round_up(place + rows.bytes + 1, MIN_ALIGNMENT);
    }
    placer->writer.bytes += row * rows.bytes;
    placer->next_place = next;
    pieces->next = (char *)piece;
    slots->next = (char *)(slot + row);
    return row;
}

ALWAYS_INLINE size_t place_tested_rows(struct placer *placer, struct rows rows) {
    const size_t count = rows.count;
    uint64_t shared = find_shared_rows(&placer->order->coverage, rows.slot, count);
    for (size_t done = 0; done < count; done += rows.count, shared >>= rows.count) {
        rows.count = (size_t)__builtin_ctzll((shared & 1 ? ~shared : shared) | UINT64_C(1) << (count - done));
        size_t placed = rows.count;
        if (shared & 1)
            link_rows(placer, rows);
        else if ((placed = place_new_rows(placer, rows)) < rows.count)
            return done + placed;
        rows.slot += placed * POINTER_BYTES;
        rows.position += placed * POINTER_BYTES;
    }
    return count;
}

/* Returns how many it could place. */
ALWAYS_INLINE size_t place_some_rows(struct placer *placer, struct rows rows) {
    const struct span_stream *slots = &placer->writer.slots[IN_TABLE];
    const size_t offset = rows.slot - placer->table.first;
    rows.position = placer->table.place + offset - (uint64_t)slots->key * CHUNK;
    if (offset >= placer->table.bytes || rows.position & ~(CHUNK - POINTER_BYTES) || !slots->end) return 0;
    rows.count =
        min_size(rows.count, min_size(CHUNK - rows.position, (size_t)(slots->end - slots->next)) / POINTER_BYTES);
    if (!tests_blocks(placer)) return place_new_rows(placer, rows);
    rows.count = min_size(rows.count, TESTED_ROWS);
    return place_tested_rows(placer, rows);
}

/* Only if the rows lie side by side. Their table and its owner take about two more lines. */
ALWAYS_INLINE void prefetch_beyond_rows(uintptr_t slot, size_t count, size_t bytes) {
    const uintptr_t first = load_word(slot), reach = load_word(slot + (count - 1) * POINTER_BYTES) - first;
    if (reach - 1 >= min_size(count * (bytes + ALLOCATOR_GAP), BYTES_AHEAD)) return;
    for (size_t at = 0; at < reach + min_size(bytes, BYTES_AHEAD) + 2 * (size_t)CACHE_LINE; at += CACHE_LINE)
        prefetch_ahead(first + at);
}

void ferry__place_rows(struct placer *placer, uintptr_t slot, size_t count, size_t bytes, uint64_t info) {
    prefetch_beyond_rows(slot, count, bytes);
    for (size_t done; count; count -= done, slot += done * POINTER_BYTES) {
        if ((done = place_some_rows(placer, (struct rows){slot, count, bytes, info, 0}))) continue;
        ferry__place_statement(placer, slot, load_word(slot), bytes, info);
        done = 1;
    }
}
