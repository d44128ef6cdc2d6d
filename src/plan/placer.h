/* The state of a plan in walk order. Private to this folder. */
#ifndef FERRY_PLACER_H
#define FERRY_PLACER_H

#include "describe/tasks.h"
#include "plan/coverage.h"
#include "plan/walk_order.h"

struct placed {
    uintptr_t first;
    size_t bytes;
    uint64_t place;
};

/* A writer's first stream takes the slots of described objects, and the second those of tables and other arrays. */
enum holder { IN_OBJECT, IN_TABLE };

/* A slot less than `reach` bytes from `first` lies at its address plus `shift` in the first stream's chunk. */
struct slot_window {
    uintptr_t first, shift;
    size_t reach;
};

/* A block that is not one piece of the plan, or that a scout named. */
struct long_block {
    struct placed where;
    size_t total_bytes; /* with its spare capacity */
    unsigned flags, marks;
    bool is_scouted, is_one_piece;
};

/* Slots in a row whose blocks were placed through other pointers. Until they are resolved, they hold host addresses. */
struct link {
    uint64_t *slots;
    uint32_t bytes; /* of each block */
    uint16_t marks;
    uint8_t flags, count;
};

struct link_page {
    struct link_page *next;
    struct link *end;
    struct link links[];
};

/* An amount to take off the holds of the chunk at a place. */
struct release {
    uint64_t place;
    size_t amount;
};

enum { RECENT_BLOCKS = 16, READY_CHUNKS = 16, TESTED_FIELDS = 32 };

/* Marks a slot that holds a host address. */
enum { SLOT_IS_LINK = 2 };

/* One thread's share. */
struct placer {
    /* What the commonest statements use comes first. */
    _Alignas(CACHE_LINE) struct slot_window window; /* of the object that is being described */
    uint64_t next_place;
    uint64_t limit;     /* the end of the open chunk, or 0 while each block needs more care */
    bool is_sequential; /* the last blocks that were claimed mostly lay side by side */
    struct plan_writer writer;
    struct placed table; /* the last one */
    struct walk_order *order;
    struct walker *walker;
    uint64_t chunk_end, room_end; /* the room is its own, and the chunk that it is filling is open */
    uint64_t tested_limit;        /* the limit for a block that was looked up and not found */

    /* claim.c */
    struct piece *unclaimed;          /* from here to the end of the open span */
    uint64_t *new_slots[2];           /* those since then, in the open span of each stream */
    size_t careful_until;             /* blocks are claimed at once until so many bytes are placed */
    size_t tests_until;               /* the same for looking each block up first */
    uint8_t found_new[TESTED_FIELDS]; /* for each word of an object, how many look-ups in a row found nothing */
    bool has_withdrawn;
    _Atomic uint64_t unused_word; /* is covered in place of one that could not be had */

    /* scan.c */
    const struct piece *joinable;   /* the end of its last task, if the next may go on from there */
    const struct piece *prefetched; /* the start of the task whose first blocks have been fetched */
    unsigned steps;

    /* heads.c */
    const uint64_t *after_logged; /* where the shape log went on after its last head of pieces */

    /* holds.c */
    size_t named;           /* the open chunk's pieces that are in tasks */
    struct release scanned; /* for the chunk whose objects it describes now */
    struct vector releases;
    uint64_t ready[READY_CHUNKS]; /* finished chunks that could not be sent yet */
    size_t ready_count;

    /* placer.c */
    struct placed last;             /* the last block that did not go the quick way */
    const struct piece *after_last; /* where the next piece went */
    struct vector long_blocks;

    /* slots.c */
    struct placed object; /* an array that is being described */
    struct placed holder; /* the array in which a slot was found last */
    struct placed recent[RECENT_BLOCKS];
    size_t recent_count;
    struct link *next_link, *links_end;
    struct link_page *links;
    uint64_t linked_chunk; /* the end of the last one that got a link */
    bool has_plain_links;
    struct arena_cursor cursor;
};

/* The device memory that has been handed out. */
struct space {
    _Alignas(CACHE_LINE) atomic_bool locked;
    size_t segment, next;
    size_t limit;         /* SIZE_MAX while the segment may have any size */
    size_t earlier_bytes; /* of the segments before it */
    size_t late_bytes;    /* of long blocks that are not sent early */
    atomic_size_t finished_chunks;
};

struct walk_order {
    struct consumer consumer;
    struct coverage coverage;
    struct placer *placers[MAX_THREADS]; /* NULL while the walk has one thread */
    struct plan *plan;
    struct early_sender *sender;
    struct vector listed_blocks; /* the scouted and those above LONGEST_COVERED, ascending; made after the walk */
    const struct graph *graph;
    const struct type_table *types;
    uint64_t *root_places;
    size_t roots_done;
    atomic_bool has_failed;
    struct space space;
};

/* Ends the walk without a fault, so that the sorted map lays the graph out. */
static inline void give_way(const struct placer *placer) { ferry__walk_stop(placer->walker); }

static inline uint64_t chunk_place(uint64_t place) { return place / CHUNK * CHUNK; }

ALWAYS_INLINE size_t total_bytes(const struct statement *said) { return said->bytes + info_extra_bytes(said->info); }

/* An info has its content and kind in the order of a piece's marks. */
ALWAYS_INLINE unsigned marks_of(uint64_t info) { return (uint16_t)(info >> 10) & ~1u; }

/* The stream has room for it. */
ALWAYS_INLINE uint64_t *put_slot(struct span_stream *stream, uint64_t slot) {
    uint64_t *room = (uint64_t *)stream->next;
    stream->next = (char *)(room + 1);
    *room = slot;
    return room;
}

ALWAYS_INLINE bool tests_blocks(const struct placer *placer) { return placer->writer.bytes < placer->tests_until; }

static inline struct placed block_of(const struct span *span, const struct piece *piece) {
    return (struct placed){run_start(piece->run), run_length(piece->run), span->key * CHUNK + piece->position};
}

/* Call it when all blocks are claimed, and a stream or a mode may have changed. */
ALWAYS_INLINE void note_settled(struct placer *placer) {
    const struct plan_writer *writer = &placer->writer;
    placer->unclaimed = (struct piece *)writer->pieces.next;
    placer->new_slots[IN_OBJECT] = (uint64_t *)writer->slots[IN_OBJECT].next;
    placer->new_slots[IN_TABLE] = (uint64_t *)writer->slots[IN_TABLE].next;
    const bool is_open = (uint64_t)writer->pieces.key * CHUNK + CHUNK == placer->chunk_end;
    placer->tested_limit = is_open && writer->bytes >= placer->careful_until ? placer->chunk_end : 0;
    placer->limit = writer->bytes >= placer->tests_until ? placer->tested_limit : 0;
}

struct pieces {
    const struct piece *first, *end;
};

/* claim.c. Claims one block at once, and returns whether it is new. */
bool ferry__claim_block(struct placer *placer, uintptr_t first, size_t bytes);
/* Both claim the blocks that were placed without a claim. The first returns the pieces from the first object among them
 * to the last, and the second makes a task of those. */
struct pieces ferry__claim_pieces(struct placer *placer);
void ferry__settle(struct walker *walker);

/* slots.c. Makes room for a slot in one of the streams, and returns that, or NULL if the walk has stopped. The slot's
 * place goes to `place`. */
struct span_stream *ferry__reserve_slot(struct placer *placer, uintptr_t slot, uint64_t *place);
/* NULL_PLACE if the walk gives way. */
uint64_t ferry__slot_place(struct placer *placer, uintptr_t slot, enum holder *holder);
void ferry__open_slots(struct placer *placer, enum holder holder, uint64_t place);
void ferry__enter_array(struct placer *placer, struct placed array);
void ferry__note_holder(struct placer *placer, struct placed block);
/* Notes that `count` slots of a stream's open span hold the addresses of blocks. `flags` and `marks` are a piece's. */
void ferry__add_links(struct placer *placer, const struct span_stream *stream, uint64_t *slots, size_t count,
                      size_t bytes, unsigned flags, unsigned marks);

/* space.c. Finds room for a block, whose `bytes` are a multiple of MIN_ALIGNMENT. Only the
 * chunks of a block that `is_scanned` can be sent early. Returns NULL_PLACE if the walk has stopped. */
uint64_t ferry__take_space(struct placer *placer, size_t bytes, bool is_scanned);
void ferry__size_first_segment(struct walk_order *order);
/* Sets the end of the last segment. False if the graph is too large. */
bool ferry__close_space(struct walk_order *order);

/* holds.c */
void ferry__open_chunk(struct placer *placer, uint64_t place);
void ferry__leave_chunk(struct placer *placer);
/* For `bytes` at a place: holds them until the next pause, or until they are scanned; or leaves them for the end. */
void ferry__hold_until_pause(struct placer *placer, uint64_t place, size_t bytes);
void ferry__hold_until_scanned(const struct placer *placer, uint64_t place, size_t bytes);
void ferry__mark_late(const struct placer *placer, uint64_t place, size_t bytes);
void ferry__scan_other_chunk(struct placer *placer, uint64_t chunk_place);
/* Sends the chunks that this thread's work has finished. All its blocks must be claimed. */
void ferry__release_chunks(struct placer *placer);
bool ferry__pause(struct walker *walker, bool is_in_description);

/* scan.c. The first makes a task of pieces of the open span, and the second one of an array. */
void ferry__push_pieces(struct placer *placer, const struct piece *first, const struct piece *end);
void ferry__push_array(struct placer *placer, struct placed array, unsigned kind);
void ferry__scan_step(struct walker *walker);
size_t ferry__list_singles(const struct walker *walker, struct task *singles);

/* Where the shape log stood before some pieces were described. */
struct log_mark {
    uint64_t *heads;
    const uint32_t *hashes;
    size_t page_turns;
};

ALWAYS_INLINE struct log_mark mark_log(const struct walker *walker) {
    return (struct log_mark){walker->shape.heads, walker->hash_next, walker->shape.page_turns};
}

/* heads.c. May replace the heads since the mark with one for the pieces, which lie in one span. */
void ferry__shorten_log(struct placer *placer, struct log_mark mark, struct pieces pieces);

/* placer.c */
struct placer *ferry__add_placer(struct consumer *consumer, struct walker *walker);
uint64_t ferry__table_place(const struct walker *walker);

/* links.c. False if a link is to anything but the inside of one block that is described alike, or memory ran out. */
bool ferry__resolve_links(struct walk_order *order);

#endif
