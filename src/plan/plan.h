/* A plan says what each 64 KiB chunk of device memory holds, so that a transfer needs no look-up.
 *
 *     host      A: 0x5000 [ p | 7 ]          B: 0x9010 [ 1 2 3 ]            p leads to B
 *
 *     chunk 0   position  0         32
 *               bytes     [ p | 7 ] . [ 1 2 3 ]
 *               pieces    0x5000, 16 bytes at 0;  0x9010, 12 bytes at 32
 *               slots     at 0: the place of B
 *
 * A place is an offset in one of the copy's segments of device memory: [segment:6][offset:42]. */
#ifndef FERRY_PLAN_H
#define FERRY_PLAN_H

#include "base/arena.h"
#include "describe/statement.h"

enum { OFFSET_BITS = 42, MAX_SEGMENTS = 63 };

/* The place of NULL. It lies in one more segment, whose address is 0. */
#define NULL_PLACE ((uint64_t)MAX_SEGMENTS << OFFSET_BITS)

static inline uint64_t make_place(size_t segment, size_t offset) { return segment << OFFSET_BITS | offset; }
static inline size_t place_segment(uint64_t place) { return place >> OFFSET_BITS; }
static inline size_t place_offset(uint64_t place) { return place & (((uint64_t)1 << OFFSET_BITS) - 1); }

/* Up to a window of host bytes, which lie in one chunk. Unlike a map's run, it may cross a window's edge. */
struct __attribute__((packed, aligned(4))) piece {
    uint64_t run;
    uint16_t position;
    uint16_t marks; /* [kind:13][content:2][whether it is all of a block:1] */
};

static inline enum content piece_content(const struct piece *piece) { return (enum content)(piece->marks >> 1 & 3); }
static inline unsigned piece_kind(const struct piece *piece) { return piece->marks >> 3; }
static inline unsigned piece_marks(unsigned kind, enum content content) { return kind << 3 | (unsigned)content << 1; }

/* An aligned pointer to data, or NULL, is one word:
 * [the place that it leads to:48][position:13][unused:1][link:1][reference:1]. The walk's placer uses the link bit. */
static inline uint64_t make_slot(uint64_t place, uint64_t target, enum role role) {
    return target << 16 | (uint16_t)place | (role == ROLE_REFERENCE);
}
static inline size_t slot_position(uint64_t slot) { return slot & 0xfff8; }
static inline uint64_t slot_target(uint64_t slot) { return slot >> 16; }

/* Any other slot. One that lies across the edge of two chunks is in both. */
struct wide_slot {
    uintptr_t host;
    uint64_t host_value, device_value; /* for the roles whose value is part of the shape */
    int32_t position;
    uint16_t role, flags; /* the flags are those of the run that holds it, if that is spare */
};

enum list { PIECES, SLOTS, WIDE_SLOTS, LISTS };

/* Items of one list and one chunk. They follow it. */
struct span {
    struct span *next;
    uint64_t *fingerprints; /* of each piece on the device, if any is watched; 0 where it is not known */
    uint32_t key;           /* the chunk's place over CHUNK */
    uint16_t count, kinds;
};

static inline void *span_items(const struct span *span) { return (void *)(span + 1); }

/* Beside run flags, a set of kinds may have this: some piece comes back only if a kernel has changed it. */
#define WATCHED_RUNS runs_with(RUN_CONST_ROOT)

struct chunk {
    _Atomic(struct span *) lists[LISTS];
    atomic_uint kinds; /* with the two marks below */
    atomic_int holds;  /* while a walk writes the plan; see plan/holds.c */
};

/* An upload packs the first after its walk, and has sent the second during it. */
enum { CHUNK_IS_LATE = 1 << RUN_FLAG_VALUES, CHUNK_IS_SENT = 2 << RUN_FLAG_VALUES };

/* Each page of chunks is twice as long as the one before, so a plan can grow while other threads use it. */
enum { FIRST_PAGE_BITS = 2, CHUNK_PAGES = 32 };

/* Zeros are an empty plan. */
struct plan {
    struct arena arena;
    struct chunk *chunk_pages[CHUNK_PAGES];
    size_t chunk_count, segment_count, first_chunks[MAX_SEGMENTS], ends[MAX_SEGMENTS];
    size_t piece_ends[MAX_SEGMENTS]; /* after them lie only device-only arrays */
    unsigned kinds;
    bool has_spare_slots;
    bool is_dense;    /* no chunk is empty */
    bool watches_all; /* that goes up and comes back */
    size_t bytes, pointers;
};

void ferry__plan_free(struct plan *plan);

/* Adds empty chunks until there are `count`. False if memory ran out. */
bool ferry__plan_add_chunks(struct plan *plan, size_t count);

/* Chunks are numbered through all segments. */
static inline size_t chunk_number(const struct plan *plan, uint64_t place) {
    return plan->first_chunks[place_segment(place)] + place_offset(place) / CHUNK;
}

static inline struct chunk *numbered_chunk(const struct plan *plan, size_t number) {
    const size_t index = number + (1 << FIRST_PAGE_BITS);
    const int top_bit = 63 - __builtin_clzll(index);
    return &plan->chunk_pages[top_bit - FIRST_PAGE_BITS][index - ((size_t)1 << top_bit)];
}

/* The chunk that holds a place of the plan. */
static inline struct chunk *plan_chunk(const struct plan *plan, uint64_t place) {
    return numbered_chunk(plan, chunk_number(plan, place));
}

/* The same for any place; NULL outside the plan. */
static inline struct chunk *plan_find_chunk(const struct plan *plan, uint64_t place) {
    const size_t segment = place_segment(place);
    return segment < plan->segment_count && place_offset(place) < plan->ends[segment] ? plan_chunk(plan, place) : NULL;
}

static inline bool is_watched(const struct plan *plan, const struct piece *piece) {
    return piece_content(piece) == CONTENT_STRING ||
           (plan->watches_all && (run_flags(piece->run) & DIRECTION_MASK) == (GOES_UP | GOES_DOWN));
}

struct span_stream {
    char *next, *end;
    struct span *open; /* the latest; the others that no chunk has yet are linked to it */
    uint32_t key;
    unsigned kinds;
};

/* One thread's way to write a plan. It has two streams of slots, since a walk switches between two chunks. */
struct plan_writer {
    struct span_stream pieces, slots[2], wide_slots;
    struct plan *plan;
    struct arena_cursor cursor;
    size_t bytes, pointers; /* a narrow slot counts once its span is closed */
    unsigned kinds;
    bool has_spare_slots, is_out_of_memory;
    char overflow[sizeof(struct wide_slot)] __attribute__((aligned(8)));
};

/* The new span has room for at least two items. */
void ferry__span_open(struct plan_writer *writer, struct span_stream *stream, uint64_t place, size_t item_size);

ALWAYS_INLINE bool stream_has_room(const struct span_stream *stream, uint64_t place, size_t bytes) {
    return place / CHUNK == stream->key && (uintptr_t)stream->next + bytes <= (uintptr_t)stream->end;
}

ALWAYS_INLINE void *stream_add(struct plan_writer *writer, struct span_stream *stream, uint64_t place,
                               size_t item_size) {
    if (UNLIKELY(!stream_has_room(stream, place, item_size))) ferry__span_open(writer, stream, place, item_size);
    stream->next += item_size;
    return stream->next - item_size;
}

ALWAYS_INLINE unsigned piece_kinds(unsigned flags, unsigned marks) {
    return runs_with(flags) | ((marks & 6) == CONTENT_STRING << 1 ? WATCHED_RUNS : 0);
}

ALWAYS_INLINE void plan_add_piece(struct plan_writer *writer, uint64_t place, uintptr_t host, size_t bytes,
                                  unsigned flags, unsigned marks) {
    struct piece *piece = stream_add(writer, &writer->pieces, place, sizeof *piece);
    *piece = (struct piece){make_run(host, bytes, flags), (uint16_t)place, (uint16_t)marks};
    writer->pieces.kinds |= piece_kinds(flags, marks);
}

/* Whether so many bytes are one piece. Longer runs are cut where the device's windows end. */
ALWAYS_INLINE bool is_one_piece(uint64_t place, size_t bytes) {
    return bytes <= WINDOW && place % CHUNK + bytes <= CHUNK;
}

void ferry__plan_add_run(struct plan_writer *writer, uint64_t place, uintptr_t host, size_t bytes, unsigned flags,
                         unsigned marks);

ALWAYS_INLINE void plan_add_slot(struct plan_writer *writer, uint64_t place, uint64_t target, enum role role) {
    uint64_t *slot = stream_add(writer, &writer->slots[0], place, sizeof *slot);
    *slot = make_slot(place, target, role);
}

void ferry__plan_add_wide_slot(struct plan_writer *writer, uint64_t place, struct wide_slot slot);

/* Ends a writer's spans, and gives them to their chunks, which must exist. Several writers may do so at once. */
void ferry__plan_writer_flush(struct plan_writer *writer);

/* Flushes the writers, and adds up what they wrote. The plan's segment count and ends are set, and so are its chunks
 * if it has any yet. False if memory ran out. */
bool ferry__plan_finish(struct plan *plan, struct plan_writer **writers, size_t count);

/* Makes a finished plan watch all that goes up and comes back. False if memory ran out. */
bool ferry__plan_watch_all(struct plan *plan);

/* Marks bytes that belong to no piece, but must stay as they are. */
void ferry__plan_reserve(struct plan *plan, uint64_t place, size_t bytes);

/* Renews the fingerprints of the pieces that meet `size` bytes at a place, which now hold `bytes`. */
void ferry__plan_note_bytes(const struct plan *plan, uint64_t place, const char *bytes, size_t size);

/* Takes over the fingerprints of the pieces that an earlier plan has too. */
void ferry__plan_inherit(struct plan *plan, const struct plan *earlier);

#endif
