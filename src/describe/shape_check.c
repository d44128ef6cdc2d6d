/* Runs the descriptions of a shape log again, and compares what they say. */
#include "base/thread_pool.h"
#include "describe/walker.h"

#include <stdlib.h>

enum {
    HEADS_AHEAD = 24,
    EXPANDED_HEADS = 1024,
    FEW_BLOCKS = 3,
    LATE_STATEMENTS = 256 /* more after a change look like a loop up to a wild count */
};

void ferry__shape_differs(struct walker *walker, uintptr_t slot, uint64_t info) {
    struct walk *walk = walker->walk;
    if (!walker->logs_shape) return;
    walker->hash_end = walker->hash_next;
    if (!atomic_exchange(&walk->stopped, true))
        *walk->change = (struct shape_change){true, walker->object, slot, walker->type};
    /* Otherwise the description runs to its end, since it may have things of its own to free. */
    const bool may_be_read =
        info_said(info) == SAID_BLOCK && info_flags(info) && !info_kind(info) && info_content(info) != CONTENT_REALS;
    if (walk->distrusts && (may_be_read || ++walker->late_statements > LATE_STATEMENTS)) ferry__walker_escape(walker);
}

struct check {
    const struct shape_log *log;
    struct walk *walk;
    atomic_bool *is_done; /* for each block; NULL if one thread takes them in order */
    size_t end;
    _Atomic uint64_t *probed; /* for scouts, which follow the pointers as they are now */
    _Alignas(CACHE_LINE) atomic_size_t next;
};

static struct chain_step step_at(const uint64_t *words) {
    return (struct chain_step){words[0] >> ADDRESS_SHIFT, words[1] >> ADDRESS_SHIFT, head_kind(words[0]),
                               (uint16_t)words[1], (int32_t *)words[2]};
}

ALWAYS_INLINE void prefetch_while_waiting(const uint64_t *heads, const uint64_t *end) {
    for (; heads < end; heads++) {
        __builtin_prefetch((const void *)(*heads >> ADDRESS_SHIFT), 0, 2);
        __builtin_prefetch((const char *)(*heads >> ADDRESS_SHIFT) + 24, 0, 2);
    }
}

/* In a list, each block waits for the one before it. Meanwhile its objects can come into this core's cache. */
static bool await_block(const struct check *check, size_t number, const uint64_t *heads, const uint64_t *end) {
    if (!check->is_done || check->walk->distrusts ||
        atomic_load_explicit(&check->is_done[number], memory_order_acquire))
        return true;
    if (heads < end && head_sort(*heads) == HEAD_CHAIN) ferry__chain_prefetch(step_at(heads));
    for (uint64_t singles[HEAD_PIECES_LIMIT]; heads < end; heads += head_words(*heads)) {
        if (head_sort(*heads) == HEAD_PIECES)
            prefetch_while_waiting(singles, ferry__expand_head(*heads, singles));
        else
            prefetch_while_waiting(heads, heads + 1);
    }
    for (unsigned rounds = 0; !atomic_load_explicit(&check->is_done[number], memory_order_acquire);) {
        if (has_stopped(check->walk)) return false;
        ferry__spin_pause(&rounds);
    }
    return true;
}

ALWAYS_INLINE void prefetch_head(const uint64_t *next, const uint64_t *end, size_t bytes) {
    const char *ahead = (const char *)((next + HEADS_AHEAD < end ? next[HEADS_AHEAD] : *next) >> ADDRESS_SHIFT);
    __builtin_prefetch(ahead);
    __builtin_prefetch(ahead + bytes - 1);
}

/* Objects of one kind that follow each other, as in a tree or a list. Returns the first head of another sort. */
static const uint64_t *check_singles(struct walker *walker, const uint64_t *next, const uint64_t *end) {
    const uint16_t sort = (uint16_t)*next;
    const ferry_type *type = walker->type = type_of(walker->walk, head_kind(sort));
    void (*const describe)(void *) = type->describe;
    const size_t size = type->size;
    const struct walk *walk = walker->walk;
    walker->direction = head_kind(sort) & DIRECTION_MASK;
    do {
        prefetch_head(next, end, min_size(size, 2 * (size_t)CACHE_LINE));
        const uintptr_t object = *next++ >> ADDRESS_SHIFT;
        begin_object(walker, object);
        walker->object_size = size;
        describe((void *)object);
        if (next < end && head_sort(*next) == HEAD_HINT) prefetch_head(next++, end, CACHE_LINE);
        mark_end(walker, true);
    } while (!has_stopped(walk) && next < end && (uint16_t)*next == sort);
    return next;
}

/* Expands many heads at once, so that objects can be fetched ahead across them. Returns the next head. */
static NOINLINE const uint64_t *check_pieces(struct walker *walker, const uint64_t *next, const uint64_t *end) {
    uint64_t singles[EXPANDED_HEADS + HEAD_PIECES_LIMIT], *singles_end = singles;
    while (next < end && head_sort(*next) == HEAD_PIECES && singles_end <= singles + EXPANDED_HEADS)
        singles_end = ferry__expand_head(*next++, singles_end);
    for (const uint64_t *single = singles; single < singles_end && single < singles + HEADS_AHEAD; single++)
        __builtin_prefetch((const void *)(*single >> ADDRESS_SHIFT));
    for (const uint64_t *single = singles; single < singles_end && !has_stopped(walker->walk);)
        single = check_singles(walker, single, singles_end);
    return next;
}

static void check_chain(const struct check *check, struct walker *walker, const uint64_t *words) {
    if (!check->walk->distrusts && !ferry__chain_step_holds(walker, step_at(words), check->probed))
        ferry__walk_stop(walker);
}

static void check_block(const struct check *check, struct walker *walker, const struct shape_block *block) {
    walker->shape.page = block->page;
    walker->hash_next = block->hashes;
    walker->hash_end = block->page->end;
    walker->context = block->context;
    prefetch_bytes(block->hashes, 4 * (size_t)CACHE_LINE);
    for (const uint64_t *next = block->heads, *end = block->heads_end; next < end && !has_stopped(check->walk);) {
        const uint64_t head = *next;
        const uintptr_t address = head >> ADDRESS_SHIFT;
        if (head_sort(head) == HEAD_SINGLE) {
            next = check_singles(walker, next, end);
            continue;
        }
        for (const uint64_t *ahead = next + HEADS_AHEAD / 2; ahead < end && ahead < next + HEADS_AHEAD / 2 + 2; ahead++)
            __builtin_prefetch((const void *)(*ahead >> ADDRESS_SHIFT));
        walker->type = NULL;
        switch (head_sort(*next++)) {
        case HEAD_WAIT: await_block(check, address, next, end); break;
        case HEAD_HINT: break;
        case HEAD_PIECES: next = check_pieces(walker, next - 1, end); break;
        case HEAD_ROOT: ferry__say_root(walker, &check->walk->graph->roots[address]); break;
        case HEAD_CHAIN:
            check_chain(check, walker, next - 1);
            next += 2;
            break;
        case HEAD_ARRAY: ferry__describe_elements(walker, address, (uint16_t)*next++, head_kind(head)); break;
        default: ferry__say_rows(walker, address, (uint16_t)next[0], next[1]); next += 2;
        }
    }
}

static void check_blocks(struct walker *walker, void *context) {
    struct check *check = context;
    while (!has_stopped(check->walk)) {
        const size_t number = atomic_fetch_add(&check->next, 1);
        if (number >= check->end) return;
        check_block(check, walker, check->log->blocks[number]);
        if (check->is_done && !has_stopped(check->walk))
            atomic_store_explicit(&check->is_done[number], true, memory_order_release);
    }
}

static void take_part(void *context, int worker) {
    struct check *check = context;
    struct walker walker;
    ferry__walker_start(&walker, check->walk, NULL, worker);
    walker.checks = walker.logs_shape = true;
    walker.alignment = check->log->alignment;
    ferry__walker_run(&walker, check_blocks, check);
    ferry__strings_free(&walker);
}

static void start_checking(struct walk *walk, struct type_table *types, const struct graph *graph,
                           struct walk_result *unused, struct fault *fault) {
    memset(walk, 0, offsetof(struct walk, probed));
    memset((void *)walk->probed, 0xff, sizeof walk->probed); /* a pointer that has changed is not followed */
    walk->graph = graph;
    walk->result = unused;
    walk->fault = fault;
    walk->types = types;
    walk->inspector = current_inspector();
}

struct shape_change ferry__shape_check(const struct shape_log *log, const struct graph *graph, bool distrusts,
                                       struct fault *fault) {
    struct shape_change change = {0};
    struct walk_result unused = {0};
    struct walk walk;
    start_checking(&walk, log->types, graph, &unused, fault);
    walk.change = &change;
    walk.distrusts = distrusts;
    /* The first blocks go alone, so that a long table in them can have the threads. */
    _Atomic uint64_t probed[PROBED_WORDS] = {0};
    struct check check = {.log = log, .walk = &walk, .end = log->block_count, .probed = probed};
    if (graph->threads > 1 && log->block_count > FEW_BLOCKS && (check.is_done = calloc(log->block_count, 1)))
        check.end = 1;
    take_part(&check, 0);
    if (check.is_done && !has_stopped(&walk)) {
        atomic_store(&check.next, 1);
        check.end = log->block_count;
        ferry__thread_pool_run((int)min_size((size_t)graph->threads, log->block_count - 1), take_part, &check);
    }
    free(check.is_done);
    change.is_found = has_stopped(&walk);
    return change;
}

static void describe_alone(struct walker *walker, void *context) {
    const struct logged_object *object = context;
    walker->context = object->context;
    ferry__describe_elements(walker, object->key >> ADDRESS_SHIFT, 1, head_kind(object->key));
}

uint32_t ferry__shape_hash_object(struct type_table *types, const struct graph *graph,
                                  const struct logged_object *object) {
    struct walk_result unused = {0};
    struct fault fault = {0};
    struct walk walk;
    struct walker walker;
    start_checking(&walk, types, graph, &unused, &fault);
    ferry__walker_start(&walker, &walk, NULL, 0);
    walker.checks = true;
    memset(walker.unkept_hashes, 0, sizeof walker.unkept_hashes);
    ferry__walker_run(&walker, describe_alone, (void *)object);
    ferry__strings_free(&walker);
    return has_stopped(&walk) ? 0 : (uint32_t)walker.hash | 1;
}
