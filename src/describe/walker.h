/* The state of one walk, and of each thread in it. For the describe layer, and for what takes its statements.
 *
 * A walk has one of three purposes. It logs runs and slots for the sorted map; or it gives its statements to a
 * placer, which places each block at once; or it compares them with a shape log. */
#ifndef FERRY_WALKER_H
#define FERRY_WALKER_H

#include "base/inspector.h"
#include "describe/claims.h"
#include "describe/observer.h"
#include "describe/shape_log.h"
#include "plan/quick.h"

/* Fewer than QUICK_COUNT elements, each of fewer bytes, that start below QUICK_LIMIT need no check for overflow. */
#define QUICK_COUNT (16 * KIB)
#define QUICK_LIMIT (ADDRESS_LIMIT - QUICK_COUNT * QUICK_COUNT)

enum {
    LONG_ARRAY = 1024, /* from here on, one claim of a range is cheaper than a bit for each element */
    BATCH = 32,        /* objects whose cache misses overlap */
    STATEMENT_ROOM = 256,
    SHAPE_BLOCK_OBJECTS = 2048,
    CHAIN_SEGMENT = 4096, /* nodes of a list between two that a scout hands out */
    BATCH_HEADS = 8 * BATCH,
    BLOCK_HEADS = 2 * BATCH_HEADS /* the least room for which a block is opened */
};

/* Claims of what is no object use the kinds that no type has. */
enum { KIND_TABLE = 0 << 2, KIND_VIEW = 1 << 2 };

/* Elements that wait to be described. The head is [address:48][kind:13][flags:3]. */
struct task {
    uint64_t head;
    uint64_t place; /* the consumer's; without one, a bit for each type on the way from the root */
    uint64_t row_info;
    uint32_t count;
    uint32_t origin; /* the block of the shape log in which they were named */
};
enum {
    TASK_CLAIMED = 1, /* no other task holds these elements */
    TASK_SINGLE = 2,  /* one object, whose size is known only after its description */
    TASK_ROWS = 4,    /* slots that each lead to a row as `row_info` says */
    TASK_RECORDS = 6  /* a consumer's own records of blocks, of any kinds */
};

static inline uintptr_t task_address(const struct task *task) { return task->head >> ADDRESS_SHIFT; }
static inline unsigned task_kind(const struct task *task) { return head_kind(task->head); }

struct long_run {
    uintptr_t start, end;
    unsigned flags;
};

struct log_writer {
    uint64_t *next, *end, *first;
    struct arena_cursor cursor;
    struct vector blocks;
};

/* A walker's part of the shape log. */
struct shape_writer {
    struct shape_block *block;
    struct hash_page *page;
    uint64_t *heads, *heads_end;
    size_t objects_before, page_turns;
    uintptr_t context;
    uint32_t number, awaited;
    struct arena_cursor cursor;
};

/* Set in a walker's direction inside a mark of the running description, which then beats const. */
enum { MARKED = 4 };
enum { RECENT_WINDOWS = 64, PROBED_WORDS = 1024, PROBED_BITS = 21, KNOWN_REGIONS = 256, KNOWN_SITES = 16 };

/* What the last pointer to one object at some site said. Zeros match no site. */
struct known_site {
    _Alignas(32) void (*describe)(void *object);
    size_t size;
    uint32_t key, info;
};

struct walker {
    /* Blocks that start below this may take the short paths. It is 0 while each edge must be looked at. */
    _Alignas(CACHE_LINE) uintptr_t quick_limit;
    struct statement *next;
    struct placer *placer; /* its consumer's, or NULL */
    uint32_t *hash_next, *hash_end;
    uint64_t hash;
    size_t alignment;
    unsigned direction;
    unsigned screened; /* FERRY_SITE_AUTOMATIC_ if an inspector checks all other sites, and otherwise 0 */
    bool checks;       /* it compares hashes, and hands nothing on */
    bool logs_shape, has_own_context;
    unsigned scouted_kind;       /* of the list that it runs along, if it is a scout; otherwise 0 */
    uintptr_t link;              /* a scout's: the slot that leads on. It becomes 0 when the description names it */
    const ferry_site *link_site; /* that named the last link, if it needs no screening */
    unsigned link_direction;     /* the walker's, at that statement */
    ferry_type scouted_type;
    _Atomic uint64_t *probed;
    uintptr_t known_regions[KNOWN_REGIONS]; /* the complements of the numbers of some that passed is_quick */

    struct known_site sites[KNOWN_SITES]; /* by the address of the site */

    uintptr_t object, context, recent_anchor;
    uintptr_t deep_slot; /* a pointer that the description has read through, or 0 */
    size_t deep_offset;  /* where the last object with such a pointer had it */
    size_t deep_size;    /* of that object's type */
    unsigned deep_kind;
    const ferry_type *type; /* of the object */
    size_t object_size, objects, tail_padding;
    uint64_t place; /* of the task in hand */
    struct vector tasks;
    struct walk *walk; /* NULL for the walker that stands in outside any walk */
    struct observer *observer;
    jmp_buf *escape; /* leaves the running description, or is NULL */
    int index;
    unsigned late_statements;
    struct shape_writer shape;
    struct table recent_table;
    uint64_t recent_table_hash;
    uintptr_t stack_top; /* of the thread, when it began to run descriptions */

    uintptr_t line;     /* the owners' slots that are not yet in the log: their line, with their address % 8 */
    unsigned line_mask; /* and their words */
    uint64_t ancestors;
    struct log_writer runs, slots, strings;
    struct claimer claimer;
    uint64_t recent_windows[RECENT_WINDOWS];
    void *long_strings;   /* a tsearch tree */
    uint64_t overflow[1]; /* takes the records once memory has run out */

    /* These need no first value. */
    uint32_t unkept_hashes[STATEMENT_ROOM];
    uint64_t unkept_heads[BLOCK_HEADS];
    struct statement statements[STATEMENT_ROOM];
};

/* Has a placer for each walker, which takes its statements in place of the logs; see plan/quick.h. It claims the
 * blocks, pushes their tasks, and runs those. */
struct consumer {
    size_t record_size;
    struct placer *(*add_placer)(struct consumer *consumer, struct walker *walker);
    uint64_t (*table_place)(const struct walker *walker); /* of the last table that it has taken */
    /* Pushes the tasks of all that it has taken. */
    void (*settle)(struct walker *walker);
    void (*step)(struct walker *walker);
    /* The walker has settled, and may have to wait for others. Returns whether another call may find more to do. */
    bool (*pause)(struct walker *walker, bool is_in_description);
    /* Lists up to BATCH of the single objects that wait on the walker's stack, and returns their number. */
    size_t (*list_singles)(const struct walker *walker, struct task *singles);
};

/* While each root object is walked by itself: the claims that hold for the present one alone. */
struct root_scope {
    uint64_t asking_types; /* a bit for each type that used FERRY_ROOT, or led to one that did */
    const struct root *root;
    struct claims claims;
    struct claimer claimer;
};

struct walk {
    const struct graph *graph;
    struct walk_result *result;
    struct fault *fault;
    struct type_table *types;
    struct shape_log *shape;   /* to write, or NULL */
    struct consumer *consumer; /* or NULL */
    struct fence *fence;       /* or NULL */
    const ferry_inspector *inspector;
    struct root_scope *root_scope; /* or NULL */
    struct shape_change *change;   /* of a walk that checks */
    struct walker *first, *others; /* the others exist once there is work for them */
    bool parallel, has_scout, has_many_roots, distrusts, lists_aligned_blocks;
    atomic_bool stopped, needs_root_scope, has_length_arrays;

    _Alignas(CACHE_LINE) struct claims claims;

    _Alignas(CACHE_LINE) atomic_bool locked; /* guards `long_runs` and the result's vectors */
    struct vector long_runs;                 /* too long to cut into windows before they are merged */
    atomic_uint shape_blocks;

    /* A bit for each 2 MiB of addresses that the host was found to be able to read. */
    _Alignas(CACHE_LINE) _Atomic uint64_t probed[PROBED_WORDS];
};

/* The walker that the running description talks to; never NULL. */
extern _Thread_local struct walker *ferry__current __attribute__((tls_model("initial-exec")));

/* NULL outside a walk. */
static inline struct walker *current_walker(void) { return ferry__current->walk ? ferry__current : NULL; }

/* walk.c */
void ferry__walker_start(struct walker *walker, struct walk *walk, struct observer *observer, int index);
struct walker *ferry__walker_of(struct walk *walk, int worker);
bool ferry__walk_add_walkers(struct walk *walk);
void ferry__walk_remember(struct walker *walker, struct vector *list, const void *item, size_t size);
/* Runs `job` with `walker` as the thread's own, and returns early if a description is left. */
void ferry__walker_run(struct walker *walker, void (*job)(struct walker *walker, void *context), void *context);
/* Leaves the running description, where that is possible. The walk has stopped. */
void ferry__walker_escape(struct walker *walker);
void ferry__say_root(struct walker *walker, const struct root *root);

/* log.c */
void ferry__log_statements(struct walker *walker, const struct statement *said, const struct statement *end);
void ferry__log_run(struct walker *walker, uintptr_t start, size_t bytes, unsigned flags);
void ferry__log_long_runs(struct walk *walk);
void ferry__log_close(struct walker *walker);

/* shape_log.c */
void ferry__shape_open_block(struct walker *walker);
void ferry__shape_turn_page(struct walker *walker);
void ferry__shape_close(struct walk *walk);
/* shape_check.c */
void ferry__shape_differs(struct walker *walker, uintptr_t slot, uint64_t info);

/* chain.c */
/* CHAIN_SEGMENT nodes of a kind, each with the pointer to the next at `offset`. */
struct chain_step {
    uintptr_t first, end;
    unsigned kind;
    size_t offset;
    int32_t *hints; /* each node's distance from the first in units of 16 bytes, good enough to fetch it ahead */
};
struct scout {
    struct chain_step step;
    bool has_hints;   /* otherwise it writes them */
    uintptr_t marker; /* a node that was passed; meeting it again means a cycle */
    size_t steps;
    uint32_t origin; /* the block of the shape log that leads to the step's first node */
};
/* Each pushes a task for the node at the end of one more step, or returns false. The first looks for a long list among
 * the waiting objects. */
bool ferry__scout_start(struct walker *walker, struct scout *scout);
bool ferry__scout_advance(struct walker *walker, struct scout *scout);
void ferry__chain_prefetch(struct chain_step step);
bool ferry__chain_step_holds(const struct walker *walker, struct chain_step step, _Atomic uint64_t *probed);

/* edges.c */
bool ferry__edge_measure(struct walker *walker, struct edge *edge, long long count, bool is_signed);
/* Asks the fence, the inspector and the system about a block. The description may go on to read it, so after a refusal
 * this does not return to the description. */
bool ferry__edge_screen(struct walker *walker, const struct edge *edge);
bool ferry__edge_admit(struct walker *walker, const struct edge *edge, size_t alignment);
/* Measures and admits an edge to elements of `type`; says it; or does both. */
bool ferry__edge_prepare(struct walker *walker, struct edge *edge, long long count, const ferry_type *type);
void ferry__edge_say(struct walker *walker, const struct edge *edge, uint64_t more_info);
void ferry__edge_follow(struct walker *walker, struct edge *edge, long long count, const ferry_type *type);
unsigned ferry__kind_slow(struct walker *walker, const ferry_type *type);
void ferry__say_slowly(struct walker *walker, uintptr_t slot, uintptr_t first, size_t bytes, uint64_t info);
void ferry__hand_over(struct walker *walker);

/* strings.c */
size_t ferry__string_length(struct walker *walker, uintptr_t first);
void ferry__strings_free(struct walker *walker);

/* tables.c */
void ferry__table_follow(struct walker *walker, struct edge *edge, struct table *table, const ferry_type *element);
/* Says each of `count` slots as an object of its own. */
void ferry__say_rows(struct walker *walker, uintptr_t slot, size_t count, uint64_t row_info);

/* tasks.c */
void ferry__tasks_push_slow(struct walker *walker, const struct task *task);
void ferry__tasks_push_many(struct walker *walker, struct task task, size_t count);
void ferry__tasks_push_unclaimed(struct walker *walker, struct task task, size_t count);
void ferry__describe_elements(struct walker *walker, uintptr_t object, size_t count, unsigned kind);

/* sharing.c: runs the first walker's tasks, and all that they lead to. */
void ferry__tasks_finish(struct walk *walk);

static inline bool pause_walker(struct walker *walker, bool is_in_description) {
    return walker->placer && walker->walk->consumer->pause(walker, is_in_description);
}

ALWAYS_INLINE bool has_stopped(const struct walk *walk) {
    return atomic_load_explicit(&walk->stopped, memory_order_relaxed);
}

/* Whether runs and slots go to the logs of the sorted map. */
ALWAYS_INLINE bool writes_logs(const struct walker *walker) { return !walker->checks && !walker->walk->consumer; }

ALWAYS_INLINE bool only_observes(const struct walker *walker) {
    return walker->observer && !walker->logs_shape && !walker->checks;
}

/* Hands a statement on, without making it part of the shape. */
ALWAYS_INLINE void append(struct walker *walker, struct statement said) {
    if (walker->placer) {
        ferry__place_statement(walker->placer, said.slot, said.first, said.bytes, said.info);
        return;
    }
    *walker->next = said;
    if (UNLIKELY(++walker->next == walker->statements + STATEMENT_ROOM)) ferry__hand_over(walker);
}

/* There must be room for its hash. `is_usual` promises an owner's statement with no spare bytes. */
ALWAYS_INLINE void say_with_room(struct walker *walker, struct statement said, bool is_usual) {
    const uint32_t hash = (uint32_t)(walker->hash = hash_statement(walker->hash, said));
    uint32_t *const logged = walker->hash_next++;
    if (walker->checks) {
        if (UNLIKELY((*logged ^ hash) > 1)) ferry__shape_differs(walker, said.slot, said.info);
        return;
    }
    *logged = hash & ~1u;
    if (!walker->placer || !(is_usual || (said.info & USUAL_MASK) == USUAL_INFO))
        append(walker, said);
    else if (!said.first)
        ferry__place_null(walker->placer, said.slot);
    else if (!is_usual && said.info & INFO_TABLE)
        ferry__place_table(walker->placer, said.slot, said.first, said.bytes, said.info);
    else
        ferry__place_block(walker->placer, said.slot, said.first, said.bytes, said.info);
}

ALWAYS_INLINE void say_as(struct walker *walker, struct statement said, bool is_usual) {
    if (UNLIKELY(walker->hash_next == walker->hash_end))
        ferry__say_slowly(walker, said.slot, said.first, said.bytes, said.info);
    else
        say_with_room(walker, said, is_usual);
}

ALWAYS_INLINE void say(struct walker *walker, struct statement said) { say_as(walker, said, false); }

/* For an owner of plain numbers or objects that is not NULL, and has no spare bytes. */
ALWAYS_INLINE void say_block(struct walker *walker, struct statement said) {
    if (!said.first) __builtin_unreachable();
    say_as(walker, said, true);
}

ALWAYS_INLINE void say_other(struct walker *walker, uintptr_t a, uintptr_t b, size_t c, unsigned flags) {
    say(walker, (struct statement){a, b, c, make_info(SAID_OTHER, 0, flags, 0, 0)});
}

/* A run that no pointer of its own leads to. */
ALWAYS_INLINE void say_run(struct walker *walker, uintptr_t start, size_t bytes, unsigned flags) {
    say_other(walker, 0, start, bytes, flags);
    if (writes_logs(walker)) ferry__log_run(walker, start, bytes, flags);
}

ALWAYS_INLINE void begin_object(struct walker *walker, uintptr_t object) {
    walker->object = object;
    walker->hash = 0;
}

/* Marks the object's last hash, or checks that mark, which stops the walk if the object says less than it did. */
ALWAYS_INLINE void mark_end(struct walker *walker, bool checks) {
    if (UNLIKELY(walker->hash == 0)) {
        if (only_observes(walker)) return;
        ferry__say_slowly(walker, 0, 0, 0, make_info(SAID_WORD, ROLE_KEEP, 0, 0, 0)); /* so that it has a hash */
    }
    if (!checks)
        walker->hash_next[-1] |= 1;
    else if (UNLIKELY(!(walker->hash_next[-1] & 1)))
        ferry__shape_differs(walker, 0, SAID_OTHER);
}

ALWAYS_INLINE void end_object(struct walker *walker) { mark_end(walker, walker->checks); }

/* While a statement's parts are said, which the shape holds as one hash, theirs are thrown away. */
struct muted {
    uint32_t *hash_next, *hash_end;
    uint64_t hash;
    bool logs_shape;
};

ALWAYS_INLINE struct muted mute(struct walker *walker) {
    const struct muted before = {walker->hash_next, walker->hash_end, walker->hash, walker->logs_shape};
    walker->hash_next = walker->hash_end = walker->unkept_hashes + 1;
    walker->logs_shape = false;
    return before;
}

ALWAYS_INLINE void unmute(struct walker *walker, struct muted before) {
    walker->hash_next = before.hash_next;
    walker->hash_end = before.hash_end;
    walker->hash = before.hash;
    walker->logs_shape = before.logs_shape;
}

ALWAYS_INLINE size_t probed_bit(uintptr_t address) { return address >> PROBED_BITS & (PROBED_WORDS * 64 - 1); }

/* Whether a statement may skip the general path, as far as its site and its pointer tell. */
ALWAYS_INLINE bool is_quick(const struct walker *walker, unsigned site_flags, uintptr_t first) {
    return first < walker->quick_limit && !(~site_flags & walker->screened) &&
           atomic_load_explicit(&walker->probed[probed_bit(first) / 64], memory_order_relaxed) >>
                   probed_bit(first) % 64 &
               1;
}

/* The site's flags, as if it needed no screening, if the inspector finds that the block fits its allocation. */
ALWAYS_INLINE unsigned screen_quickly(const struct walker *walker, unsigned flags, uintptr_t first, size_t bytes) {
    ferry_extent extent;
    if (LIKELY(!(~flags & walker->screened))) return flags;
    const bool fits = walker->walk->inspector->find_allocation(first, &extent) == FERRY_MEMORY_LIVE &&
                      bytes <= extent.start + extent.bytes - first;
    return fits ? flags | walker->screened : flags;
}

/* Whether a block that is not NULL may skip the general path. */
ALWAYS_INLINE bool is_quick_block(const struct walker *walker, unsigned site_flags, uintptr_t first, size_t bytes) {
    return first && first < walker->quick_limit &&
           is_quick(walker, screen_quickly(walker, site_flags, first, bytes), first);
}

/* The answer of is_quick for the pointer alone, in fewer instructions. It is false for NULL, and until it was noted. */
ALWAYS_INLINE bool is_known_quick(const struct walker *walker, uintptr_t first) {
    return walker->known_regions[(first >> PROBED_BITS) % KNOWN_REGIONS] == ~(first >> PROBED_BITS);
}

ALWAYS_INLINE void note_quick(struct walker *walker, uintptr_t first) {
    if (first >> PROBED_BITS) walker->known_regions[(first >> PROBED_BITS) % KNOWN_REGIONS] = ~(first >> PROBED_BITS);
}

ALWAYS_INLINE struct statement null_pointer(uintptr_t slot, enum role role) {
    return (struct statement){slot, 0, 0, make_info(SAID_BLOCK, role, 0, 0, 0)};
}

ALWAYS_INLINE unsigned direction_of(const struct walker *walker, bool is_const) {
    return (is_const & (walker->direction < MARKED)) ? GOES_UP : walker->direction & DIRECTION_MASK;
}

static inline struct edge pointer_edge(const struct walker *walker, const ferry_site *site, ferry_address slot) {
    return (struct edge){.kind = EDGE_POINTER,
                         .site = site,
                         .slot = (uintptr_t)slot,
                         .first = load_word((uintptr_t)slot),
                         .direction = direction_of(walker, site->flags & FERRY_SITE_CONST_),
                         .role = ROLE_OWNER};
}

ALWAYS_INLINE size_t type_slot(const ferry_type *type) { return mix_bits((uintptr_t)type->describe) >> 53; }

ALWAYS_INLINE bool is_same_type(const ferry_type *a, const ferry_type *b) {
    return a->describe == b->describe && a->size == b->size;
}

ALWAYS_INLINE const ferry_type *type_of(const struct walk *walk, unsigned kind) {
    return atomic_load_explicit(&walk->types->types[kind >> 2], memory_order_acquire);
}

/* 0 if the walk has failed. */
ALWAYS_INLINE unsigned kind_of(struct walker *walker, const ferry_type *type, unsigned direction) {
    const unsigned guess = (unsigned)type_slot(type) << 2;
    const ferry_type *known = type_of(walker->walk, guess);
    if (LIKELY(known && is_same_type(known, type))) return guess | direction;
    const unsigned kind = ferry__kind_slow(walker, type);
    return kind ? kind | direction : 0;
}

ALWAYS_INLINE struct task make_task(const struct walker *walker, uintptr_t first, unsigned kind, unsigned flags,
                                    uint64_t place) {
    return (struct task){first << ADDRESS_SHIFT | kind << 3 | flags, place, 0, 1, walker->shape.number};
}

ALWAYS_INLINE void push_task(struct walker *walker, struct task task) {
    __builtin_prefetch((const void *)task_address(&task));
    if (LIKELY(walker->tasks.count < walker->tasks.capacity)) {
        ((struct task *)walker->tasks.items)[walker->tasks.count++] = task;
    } else {
        const struct task kept = task; /* only this path needs it in memory */
        ferry__tasks_push_slow(walker, &kept);
    }
}

/* The claims that a kind's objects belong to. */
ALWAYS_INLINE uint64_t type_bit(unsigned kind) { return UINT64_C(1) << (kind >> 2) % 64; }
ALWAYS_INLINE struct claimer *claimer_of(struct walker *walker, unsigned kind) {
    struct root_scope *scope = walker->walk->root_scope;
    return UNLIKELY(scope) && scope->asking_types & type_bit(kind) ? &scope->claimer : &walker->claimer;
}

/* Makes room in the shape log for a batch whose tasks were named in blocks up to `origin`. */
ALWAYS_INLINE void begin_batch(struct walker *walker, uint32_t origin) {
    struct shape_writer *shape = &walker->shape;
    if (UNLIKELY(shape->heads_end - shape->heads < BATCH_HEADS || origin > shape->number ||
                 walker->objects - shape->objects_before > SHAPE_BLOCK_OBJECTS || shape->context != walker->context))
        ferry__shape_open_block(walker);
}

ALWAYS_INLINE void log_wait(struct walker *walker, uint32_t origin) {
    struct shape_writer *shape = &walker->shape;
    if (UNLIKELY(origin != shape->number && origin != shape->awaited))
        *shape->heads++ = make_head(shape->awaited = origin, 0, HEAD_WAIT);
}

ALWAYS_INLINE void log_head(struct walker *walker, uint32_t origin, uint64_t head) {
    log_wait(walker, origin);
    *walker->shape.heads++ = head;
}

#endif
