/* What the loops that run tasks have in common. */
#ifndef FERRY_TASKS_H
#define FERRY_TASKS_H

#include "describe/walker.h"

enum {
    CHAIN_STEPS = 64,      /* nodes of a list that one step describes */
    CHILDREN_AHEAD = 3,    /* elements of an array for which the blocks that they read are fetched ahead */
    LARGEST_SEARCHED = 128 /* a larger object has too many words that are no pointers */
};

void ferry__tasks_step(struct walker *walker);
/* Describes a task's elements, or says its rows. There are at most a window of bytes, or BATCH elements. */
void ferry__tasks_run_claimed(struct walker *walker, const struct task *task);
/* Notes the pointer that the description of a single object has read through. */
void ferry__tasks_log_deep_slot(struct walker *walker, uintptr_t object, unsigned kind);

ALWAYS_INLINE bool is_record_task(const struct task *task) { return (task->head & TASK_RECORDS) == TASK_RECORDS; }

static inline size_t element_size(const struct walk *walk, const struct task *task) {
    if (is_record_task(task)) return walk->consumer->record_size;
    return task->head & TASK_ROWS ? POINTER_BYTES : type_of(walk, task_kind(task))->size;
}

static inline void skip_elements(const struct walk *walk, struct task *task, size_t count) {
    const size_t bytes = count * element_size(walk, task);
    task->head += bytes << ADDRESS_SHIFT;
    if (walk->consumer && !is_record_task(task)) task->place += bytes;
}

/* Removes the first `count` elements of `task` and returns them. */
static inline struct task split_task(const struct walk *walk, struct task *task, size_t count) {
    struct task front = *task;
    front.count = (uint32_t)count;
    skip_elements(walk, task, count);
    task->count -= front.count;
    return front;
}

/* Objects of a kind mostly read through the same pointer. Where FERRY_SIZE is in use, one may end before it. */
ALWAYS_INLINE void prefetch_deep_children(const struct walker *walker, uintptr_t object, size_t bytes, unsigned kind) {
    uintptr_t slot = object + walker->deep_offset;
    if (kind != walker->deep_kind || walker->tail_padding || !walker->quick_limit ||
        (object ^ (slot + POINTER_BYTES - 1)) >= WINDOW)
        return;
    for (const uintptr_t end = object + min_size(bytes, CHILDREN_AHEAD * walker->deep_size); slot < end;
         slot += walker->deep_size) {
        __builtin_prefetch((const void *)load_word(slot));
        __builtin_prefetch((const char *)load_word(slot) + CACHE_LINE - 1);
    }
}

/* The inspector looks up each pointer in a table that is too large for the cache. NULL if there is none. */
ALWAYS_INLINE ferry_allocation_prefetcher *prefetcher_of(const struct walker *walker) {
    return walker->screened && walker->quick_limit ? current_prefetcher() : NULL;
}

/* For the pointers in an array of objects that are in the graph. */
void ferry__prefetch_allocations(const struct walker *walker, uintptr_t first, size_t count, size_t size);

#endif
