/* A list has one object waiting at a time, which leaves the other threads idle. So a scout runs ahead along it. It
 * runs each node's description only to see that it names the link, which costs a fraction of the real work. Each
 * CHAIN_SEGMENT-th node becomes a task, from which some thread goes on until it meets the next.
 *
 *     scout    o--o--o--o--o--o--o--o--o--o--o
 *     tasks    A           B           C            A to B, B to C, C to the end; each starts once the next is known
 *
 * The shape log has a block for each step of the scout, since only that proves that B is still in the list. */
#include "base/readable.h"
#include "describe/walker.h"

enum { FARTHEST_LINK = 512, BYTES_AHEAD = 2048, NODES_AHEAD = 24, HINT_UNIT = 16 };

static NOINLINE bool probe(struct walker *walker, uintptr_t node) {
    if (!is_quick(walker, 0, node)) {
        if (node >= QUICK_LIMIT || ferry__why_unreadable(node)) return false;
        atomic_fetch_or_explicit(&walker->probed[probed_bit(node) / 64], UINT64_C(1) << probed_bit(node) % 64,
                                 memory_order_relaxed);
    }
    note_quick(walker, node);
    return true;
}

/* Where a node's link probably is, given that of the step's first node. */
ALWAYS_INLINE const void *hinted_link(uintptr_t first_link, int32_t hint) {
    return (const void *)(first_link + (uintptr_t)((intptr_t)hint * HINT_UNIT));
}

/* Each instruction here adds to the time of a whole list, however many threads there are. */
ALWAYS_INLINE uintptr_t follow_each(struct walker *walker, const struct scout *scout, bool has_hints) {
    void (*const describe)(void *) = walker->scouted_type.describe;
    const uintptr_t first = scout->step.first;
    const size_t offset = scout->step.offset;
    uintptr_t node = first;
    for (int32_t *hint = scout->step.hints, *const end = hint + CHAIN_SEGMENT; hint < end; hint++) {
        if (has_hints) {
            __builtin_prefetch(hinted_link(first + offset, hint[NODES_AHEAD]));
        } else {
            __builtin_prefetch((const char *)node + BYTES_AHEAD);
            *hint = (int32_t)((node - first) / HINT_UNIT);
        }
        walker->object = node;
        walker->link = node + offset;
        describe((void *)node);
        if (UNLIKELY(walker->link || walker->object_size != walker->scouted_type.size)) return 0;
        node = load_word(node + offset);
        if (UNLIKELY(node == scout->marker || (!is_known_quick(walker, node) && !probe(walker, node)))) return 0;
    }
    return has_stopped(walker->walk) ? 0 : node;
}

static void follow_links(struct walker *walker, void *context) {
    struct scout *scout = context;
    walker->type = type_of(walker->walk, scout->step.kind);
    walker->scouted_type = *walker->type;
    walker->object_size = walker->type->size;
    walker->direction = scout->step.kind & DIRECTION_MASK;
    walker->scouted_kind = scout->step.kind;
    scout->step.end = scout->has_hints ? follow_each(walker, scout, true) : follow_each(walker, scout, false);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the walker writes through it. */
static NOINLINE uintptr_t run_scout(const struct walker *leader, struct scout *scout, _Atomic uint64_t *probed) {
    struct walker walker;
    ferry__walker_start(&walker, leader->walk, NULL, leader->index);
    walker.checks = true;
    walker.logs_shape = false;
    walker.probed = probed;
    walker.context = leader->context;
    walker.alignment = leader->alignment;
    memset(walker.unkept_hashes, 0, sizeof walker.unkept_hashes);
    scout->step.end = 0;
    ferry__walker_run(&walker, follow_links, scout);
    ferry__strings_free(&walker);
    return scout->step.end;
}

bool ferry__chain_step_holds(const struct walker *walker, struct chain_step step, _Atomic uint64_t *probed) {
    return run_scout(walker, &(struct scout){step, .has_hints = true}, probed) == step.end;
}

/* False if another task has the node. */
static bool push_node(struct walker *walker, uintptr_t node, unsigned kind) {
    const size_t before = walker->tasks.count;
    if (walker->walk->consumer) {
        const uint64_t info = make_info(SAID_BLOCK, ROLE_OWNER, RUN_DATA | (kind & DIRECTION_MASK), 0, kind);
        append(walker,
               (struct statement){0, node, type_of(walker->walk, kind)->size, info | INFO_SINGLE | INFO_SCOUTED});
        ferry__hand_over(walker);
    } else if (claim(&walker->claimer, claim_key(node, kind))) {
        push_task(walker, make_task(walker, node, kind, TASK_SINGLE | TASK_CLAIMED, 0));
    }
    return walker->tasks.count > before;
}

static void log_step(struct walker *walker, uint32_t origin, struct chain_step step) {
    int32_t *hints = ferry__arena_take(&walker->walk->shape->arena, (CHAIN_SEGMENT + NODES_AHEAD) * sizeof *hints);
    if (!hints) {
        ferry__walk_no_memory(walker);
        return;
    }
    for (size_t i = CHAIN_SEGMENT; i < CHAIN_SEGMENT + NODES_AHEAD; i++) hints[i] = step.hints[CHAIN_SEGMENT - 1];
    ferry__shape_open_block(walker);
    log_head(walker, origin, make_head(step.first, step.kind, HEAD_CHAIN));
    *walker->shape.heads++ = step.end << ADDRESS_SHIFT | step.offset;
    *walker->shape.heads++ = (uintptr_t)memcpy(hints, step.hints, CHAIN_SEGMENT * sizeof *hints);
}

/* The marker moves at each power of two, so a cycle of any length ends the scouting. */
bool ferry__scout_advance(struct walker *walker, struct scout *scout) {
    if (!run_scout(walker, scout, walker->probed)) return false;
    const struct chain_step step = scout->step;
    if (walker->logs_shape) log_step(walker, scout->origin, step);
    if (!push_node(walker, step.end, step.kind)) return false;
    scout->steps++;
    if ((scout->steps & (scout->steps - 1)) == 0) scout->marker = step.end;
    scout->step.first = step.end;
    scout->origin = walker->shape.number;
    return true;
}

static size_t list_singles(const struct walker *walker, struct task *singles) {
    const struct task *tasks = walker->tasks.items;
    size_t count = 0;
    for (size_t i = 0; i < min_size(walker->tasks.count, BATCH); i++)
        if (tasks[i].head & TASK_SINGLE) singles[count++] = tasks[i];
    return count;
}

bool ferry__scout_start(struct walker *walker, struct scout *scout) {
    if (!walker->quick_limit) return false;
    const struct consumer *consumer = walker->walk->consumer;
    struct task singles[BATCH];
    const size_t count = (consumer ? consumer->list_singles : list_singles)(walker, singles);
    int32_t *hints = ferry__arena_take(&walker->walk->claims.arena, CHAIN_SEGMENT * sizeof *hints);
    for (size_t i = 0; hints && i < count; i++) {
        const struct task task = singles[i];
        const size_t size = type_of(walker->walk, task_kind(&task))->size;
        for (size_t offset = 0; offset + POINTER_BYTES <= min_size(size, FARTHEST_LINK); offset += POINTER_BYTES) {
            *scout = (struct scout){{task_address(&task), .kind = task_kind(&task), .offset = offset, .hints = hints},
                                    .marker = task_address(&task),
                                    .origin = task.origin};
            if (ferry__scout_advance(walker, scout)) return true;
        }
    }
    return false;
}

void ferry__chain_prefetch(struct chain_step step) {
    for (size_t i = 0; i < CHAIN_SEGMENT; i++)
        __builtin_prefetch(hinted_link(step.first + step.offset, step.hints[i]), 0, 2);
}
