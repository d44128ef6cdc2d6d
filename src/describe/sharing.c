/* Shares a walk's tasks: one thread works while the graph is narrow, and all of them while it is wide.
 * Each walker works from the top of its own stack, and gives half of it to those that have none. */
#include "base/thread_pool.h"
#include "describe/tasks.h"

enum {
    WIDE = 32,          /* waiting objects that are worth the other threads, once the graph has proved large */
    LARGE_GRAPH = 1024, /* objects described, or waiting */
    LONELY_STEPS = 256, /* a walker that was alone for so long lets the others go */
    FIRST_STEPS = 2,    /* with new tasks, before any is given away */
    SPLIT_TASKS = 32,
    MAX_GRAIN = 256
};

struct pool {
    struct walk *walk;
    uintptr_t context;
    size_t grain;        /* the fewest elements worth handing over */
    struct scout *scout; /* that the first walker goes on with, or NULL */
    _Alignas(CACHE_LINE) atomic_bool locked;
    struct vector tasks;
    _Alignas(CACHE_LINE) atomic_size_t offered;
    atomic_int hungry, busy;
    atomic_bool narrow;
};

static void step(struct walker *walker) {
    if (walker->placer)
        walker->walk->consumer->step(walker);
    else
        ferry__tasks_step(walker);
}

static void move_tasks(struct walker *walker, struct vector *to, const struct task *tasks, size_t count) {
    if (count == 0) return;
    struct task *room = ferry__vector_add(to, sizeof *tasks, count);
    if (room)
        memcpy(room, tasks, count * sizeof *tasks);
    else
        ferry__walk_no_memory(walker);
}

/* Looks at a bounded part of the stack, since it is asked at every step. */
static size_t waiting_elements(const struct walker *walker) {
    const struct task *tasks = walker->tasks.items;
    size_t waiting = walker->tasks.count;
    for (size_t i = 0; i < min_size(walker->tasks.count, WIDE); i++) waiting += tasks[i].count - 1;
    return waiting;
}

static bool can_split(const struct task *task, const struct pool *pool) {
    return task->count >= 2 * (is_record_task(task) ? BATCH / 2 : pool->grain);
}

/* Tasks nearer the root lead to much more than later ones, so only a half of each is a half of the work. Tasks of
 * single objects cannot be split, and then the oldest go. */
static bool give_away(struct walker *walker, struct pool *pool) {
    struct task *tasks = walker->tasks.items, halves[SPLIT_TASKS];
    const size_t count = walker->tasks.count / 2;
    if (count == 0 && !can_split(tasks, pool)) return false;
    if (atomic_exchange_explicit(&pool->locked, true, memory_order_acquire)) return true;
    size_t split = 0;
    for (struct task *task = tasks; task < tasks + min_size(walker->tasks.count, SPLIT_TASKS); task++) {
        if (!can_split(task, pool)) continue;
        const struct task front = split_task(walker->walk, task, task->count / 2);
        halves[split++] = *task;
        *task = front;
    }
    const bool gives_oldest = split == 0 && count > (pool->grain > 1 ? BATCH / 2 : 0);
    move_tasks(walker, &pool->tasks, gives_oldest ? tasks : halves, gives_oldest ? count : split);
    if (gives_oldest) memmove(tasks, tasks + count, (walker->tasks.count -= count) * sizeof *tasks);
    atomic_store(&pool->offered, pool->tasks.count);
    spin_unlock(&pool->locked);
    return split || gives_oldest;
}

/* Of an array, takes a share that shrinks with the pool, so that the last pieces are small. The pool is locked. */
static void take_share(struct walker *walker, struct pool *pool) {
    const size_t threads = (size_t)walker->walk->graph->threads, takers = (size_t)atomic_load(&pool->hungry) + 1;
    struct task *last = (struct task *)pool->tasks.items + pool->tasks.count - 1;
    const size_t shares = is_record_task(last) ? divide_up(takers, pool->tasks.count) : threads;
    const size_t elements = max_size(last->count / shares, pool->grain);
    if (last->count >= 2 * elements) {
        push_task(walker, split_task(walker->walk, last, elements));
        return;
    }
    const size_t count = divide_up(pool->tasks.count, takers);
    move_tasks(walker, &walker->tasks, last + 1 - count, count);
    pool->tasks.count -= count;
}

static bool is_over(const struct pool *pool) { return has_stopped(pool->walk) || atomic_load(&pool->narrow); }

static bool await_tasks(struct walker *walker, struct pool *pool) {
    bool has_more = true;
    atomic_fetch_add(&pool->hungry, 1);
    for (unsigned rounds = 0; !is_over(pool); ferry__spin_pause(&rounds)) {
        if (!atomic_load(&pool->offered) && atomic_load(&pool->busy)) {
            has_more = has_more && pause_walker(walker, false);
            continue;
        }
        if (atomic_load(&pool->locked) || atomic_exchange(&pool->locked, true)) continue;
        const bool found = pool->tasks.count > 0, finished = !found && !atomic_load(&pool->busy);
        if (found) {
            atomic_fetch_add(&pool->busy, 1);
            atomic_fetch_sub(&pool->hungry, 1);
            take_share(walker, pool);
            atomic_store(&pool->offered, pool->tasks.count);
        }
        if (finished) atomic_store(&pool->narrow, true);
        spin_unlock(&pool->locked);
        if (found) return true;
    }
    return false;
}

/* The scout keeps its newest node until it has found the next, so that no other walker overtakes it. */
static void offer_scouted_nodes(struct walker *walker, struct pool *pool) {
    do {
        struct task *tasks = walker->tasks.items;
        const size_t count = walker->tasks.count - 1;
        spin_lock(&pool->locked);
        move_tasks(walker, &pool->tasks, tasks, count);
        atomic_store(&pool->offered, pool->tasks.count);
        spin_unlock(&pool->locked);
        tasks[0] = tasks[count];
        walker->tasks.count = 1;
        pause_walker(walker, false);
    } while (!is_over(pool) && ferry__scout_advance(walker, pool->scout));
}

static void take_tasks(struct walker *walker, void *context) {
    struct pool *pool = context;
    bool has_scouted = pool->scout && walker == pool->walk->first;
    if (has_scouted) offer_scouted_nodes(walker, pool);
    for (; has_scouted || await_tasks(walker, pool); has_scouted = false) {
        for (size_t lonely = 0, steps = 0; walker->tasks.count && !is_over(pool); steps++) {
            if (steps >= FIRST_STEPS && atomic_load(&pool->hungry) && !atomic_load(&pool->offered)) {
                lonely = give_away(walker, pool) || atomic_load(&pool->busy) > 1 ? 0 : lonely + 1;
                if (lonely > LONELY_STEPS) atomic_store(&pool->narrow, true);
            }
            step(walker);
        }
        atomic_fetch_sub(&pool->busy, 1);
    }
}

static void walk_together(void *context, int worker) {
    struct pool *pool = context;
    struct walker *walker = ferry__walker_of(pool->walk, worker);
    if (worker) walker->context = pool->context;
    ferry__walker_run(walker, take_tasks, pool);
}

/* Whatever is left undone goes back to the first walker. */
static void walk_wide(struct walk *walk, size_t waiting, struct scout *scout) {
    struct walker *first = walk->first;
    const int threads = walk->graph->threads;
    struct pool pool = {.walk = walk, .context = first->context, .scout = scout, .busy = scout != NULL};
    pool.grain = min_size(max_size(waiting / ((size_t)threads * 16), 1), MAX_GRAIN);
    if (!scout) SWAP(struct vector, pool.tasks, first->tasks);
    atomic_init(&pool.offered, pool.tasks.count);
    walk->parallel = true;
    walk->has_scout = scout != NULL;
    ferry__thread_pool_run(threads, walk_together, &pool);
    walk->parallel = walk->has_scout = false;
    move_tasks(first, &first->tasks, pool.tasks.items, pool.tasks.count);
    ferry__vector_free(&pool.tasks);
    for (int worker = 1; worker < threads; worker++) {
        struct vector *left = &ferry__walker_of(walk, worker)->tasks;
        move_tasks(first, &first->tasks, left->items, left->count);
        left->count = 0;
    }
}

void ferry__tasks_finish(struct walk *walk) {
    struct walker *walker = walk->first;
    const bool may_widen = walk->graph->threads > 1 && !walker->observer && !walk->root_scope;
    size_t scout_at = walker->objects + CHAIN_SEGMENT, scout_interval = CHAIN_SEGMENT;
    for (size_t narrow_until = 0; walker->tasks.count && !has_stopped(walk);) {
        const size_t waiting = may_widen && walker->objects >= narrow_until ? waiting_elements(walker) : 0;
        const bool is_large =
            waiting >= WIDE && (waiting + walker->objects >= LARGE_GRAPH || walker->shape.page_turns > 1);
        struct scout scout;
        bool scouted = false;
        if (may_widen && !is_large && walker->objects >= scout_at) {
            scouted = ferry__scout_start(walker, &scout);
            scout_at = walker->objects + (scout_interval = scouted ? CHAIN_SEGMENT : 2 * scout_interval);
        }
        if ((is_large || scouted) && ferry__walk_add_walkers(walk)) {
            walk_wide(walk, scouted ? 1 : waiting, scouted ? &scout : NULL);
            narrow_until = walker->objects + (size_t)CHAIN_STEPS * LONELY_STEPS;
        } else {
            step(walker);
        }
    }
}
