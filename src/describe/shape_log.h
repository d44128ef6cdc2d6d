/* The shape of a graph as a walk saw it: which objects were described, in what order, and a hash of each statement.
 *
 * To check the shape, the same descriptions run again. That needs no claims and follows no pointer, because each
 * object's address is in the log. An object is read only after the statement that led to it was found unchanged, so
 * memory that the host has freed is never touched.
 *
 *     block 0   heads   root 0 | 32 rows at 0x5000 | 32 rows at 0x5200 | ...
 *               hashes  h!     | h! h! h! ...      | h! h! ...                 ! marks an object's last statement
 *     block 1   heads   wait for block 0 | node 0x9010 | node 0x7030 | ...
 *               hashes                   | h h!        | h h!        | ...
 *
 * A plan in walk order has the objects' addresses too. Its log may name those pieces, and so must not outlive it.
 *
 * Blocks are checked in parallel, in the order of their numbers. A block waits only for lower numbers. */
#ifndef FERRY_SHAPE_LOG_H
#define FERRY_SHAPE_LOG_H

#include "describe/walk.h"

enum { TYPE_SLOTS = 2048, FIRST_TYPE_SLOT = 2 };

/* Gives each described type a number, which stays the same over all walks of one copy. Zeros are an empty table. */
struct type_table {
    _Atomic(const ferry_type *) types[TYPE_SLOTS];
    struct arena arena;
    atomic_size_t largest; /* of their sizes */
    atomic_bool has_automatic;
};

/* A head is [address or number:48][kind:13][sort:3]. */
enum head_sort {
    HEAD_SINGLE,
    HEAD_ARRAY, /* followed by [address:48][count:16] */
    HEAD_ROWS,  /* the same, and then the rows' info */
    HEAD_CHAIN, /* a scout's step along a list, followed by [its end:48][the link's offset:16] and its hints */
    HEAD_ROOT,  /* the statement of the root with this number */
    HEAD_HINT,  /* an address that the object before it reads, to be fetched ahead */
    HEAD_WAIT,  /* the block with this number must be checked first */
    HEAD_PIECES /* stands for the single objects among some pieces; their number is in place of the kind */
};

static inline uint64_t make_head(uintptr_t address, unsigned kind, enum head_sort sort) {
    return address << ADDRESS_SHIFT | kind << 3 | sort;
}
static inline enum head_sort head_sort(uint64_t head) { return (enum head_sort)(head & 7); }
static inline unsigned head_kind(uint64_t head) { return head >> 3 & 0x1fff; }

static inline size_t head_words(uint64_t head) {
    return head_sort(head) == HEAD_ARRAY ? 2 : head_sort(head) == HEAD_ROWS || head_sort(head) == HEAD_CHAIN ? 3 : 1;
}

/* The most pieces that one head stands for. */
enum { HEAD_PIECES_LIMIT = 128 };

/* Writes the heads that one of the sort HEAD_PIECES stands for, and returns their end. */
uint64_t *ferry__expand_head(uint64_t head, uint64_t room[static HEAD_PIECES_LIMIT]);

struct hash_page {
    struct hash_page *next;
    uint32_t *end;
    uint32_t hashes[];
};

struct shape_block {
    struct shape_block *next; /* of the same walker */
    uint64_t *heads, *heads_end;
    struct hash_page *page;
    uint32_t *hashes;  /* its first, in `page` or at its end */
    uintptr_t context; /* FERRY_ROOT */
    uint32_t number;
};

/* Set `types`, and leave the rest zero. */
struct shape_log {
    struct type_table *types;
    struct arena arena;
    struct shape_block **blocks;
    size_t block_count, alignment;
};

void ferry__shape_log_free(struct shape_log *log);

/* Where a description no longer says what it said. `slot` is 0 if it says less. `object` is 0 too if the change is
 * somewhere in a long list. */
struct shape_change {
    bool is_found;
    uintptr_t object, slot;
    const ferry_type *type; /* NULL for a root's own statement, or a row of a table */
};

/* Finds a change, if there is one. A statement that is refused goes to `fault`, and is a change too.
 * After a kernel changed the data its counts may be wild: `distrusts` then leaves a description that has changed.
 * The host has freed nothing in that case, so the order does not matter. */
struct shape_change ferry__shape_check(const struct shape_log *log, const struct graph *graph, bool distrusts,
                                       struct fault *fault);

/* One object of a log. A row of a long table counts as an object of kind 0. */
struct logged_object {
    uint64_t key;      /* its single head */
    uintptr_t context; /* FERRY_ROOT */
    uint32_t hash;     /* of all its statements; never 0 */
};

/* Appends all objects, in the order of the log. False if memory ran out. */
bool ferry__shape_objects(const struct shape_log *log, struct vector *objects);

/* The hash that one object would have in a log now; 0 if a statement is refused. It follows nothing. */
uint32_t ferry__shape_hash_object(struct type_table *types, const struct graph *graph,
                                  const struct logged_object *object);

#endif
