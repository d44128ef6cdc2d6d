/* A walker's stack of tasks, and the loops that run their descriptions. */
#include "describe/tasks.h"

#include "base/fingerprint.h"

enum {
    SHORT_REST = 8, /* of an array that another task has started on: cheaper to try each element */
    PREFETCHED_BYTES = 2048
};

void ferry__tasks_push_slow(struct walker *walker, const struct task *task) {
    struct task *room = ferry__vector_add(&walker->tasks, sizeof *task, 1);
    if (room)
        *room = *task;
    else
        ferry__walk_no_memory(walker);
}

void ferry__tasks_push_many(struct walker *walker, struct task task, size_t count) {
    for (; count > 0; count -= task.count) {
        task.count = (uint32_t)min_size(count, INT32_MAX);
        push_task(walker, task);
        skip_elements(walker->walk, &task, task.count);
    }
}

struct unclaimed {
    struct walker *walker;
    struct task task;
    size_t size;
};

static void push_claimed(void *context, uintptr_t from, uintptr_t to) {
    const struct unclaimed *array = context;
    struct task task = array->task;
    task.head = from << ADDRESS_SHIFT | (task.head & 0xffff) | TASK_CLAIMED;
    ferry__tasks_push_many(array->walker, task, (to - from) / array->size);
}

void ferry__tasks_push_unclaimed(struct walker *walker, struct task task, size_t count) {
    struct unclaimed array = {walker, task, element_size(walker->walk, &task)};
    const uintptr_t first = task_address(&task);
    const struct range range = {
        {task_kind(&task), first % array.size, task.row_info}, first, first + count * array.size};
    ferry__claim_range(claimer_of(walker, task_kind(&task)), &range, push_claimed, &array);
}

/* A description will soon read through some of these words, and would wait for each in turn. Those that look like
 * pointers are fetched ahead. There is no branch on them, since they may be padding that was never set. */
static void prefetch_children(uintptr_t first, size_t bytes) {
    for (uintptr_t word = first; word + POINTER_BYTES <= first + min_size(bytes, CACHE_LINE); word += POINTER_BYTES) {
        const uintptr_t value = load_word(word), is_near = -(uintptr_t)((value ^ first) >> 36 == 0);
        const char *child = (const char *)((value & is_near) | (first & ~is_near));
        __builtin_prefetch(child);
        __builtin_prefetch(child + CACHE_LINE);
    }
}

void ferry__prefetch_allocations(const struct walker *walker, uintptr_t first, size_t count, size_t size) {
    ferry_allocation_prefetcher *const prefetch = prefetcher_of(walker);
    if (!prefetch || size > LARGEST_SEARCHED) return;
    ferry__begin_comparing();
    prefetch((const void *)first, count, size);
    ferry__end_comparing();
}

static NOINLINE void end_resized_element(struct walker *walker, uintptr_t object, size_t size, unsigned kind) {
    if (walker->object_size > size && writes_logs(walker))
        ferry__log_run(walker, object, walker->object_size, RUN_DATA | (kind & DIRECTION_MASK));
    walker->object_size = size;
}

ALWAYS_INLINE void describe_each(struct walker *walker, uintptr_t object, uintptr_t end, unsigned kind, bool checks) {
    void (*const describe)(void *) = walker->type->describe;
    const size_t size = walker->object_size;
    const struct walk *walk = walker->walk;
    uintptr_t fetched = object;
    for (walker->deep_slot = 0; object < end && !has_stopped(walk); object += size) {
        if (UNLIKELY(walker->deep_slot))
            for (fetched = max_size(fetched, object); fetched < min_size(object + CHILDREN_AHEAD * size, end - size);)
                prefetch_children(fetched += size, size);
        begin_object(walker, object);
        describe((void *)object);
        mark_end(walker, checks);
        if (UNLIKELY(walker->object_size != size)) end_resized_element(walker, object, size, kind);
    }
}

/* The array's own run is in the log already. */
void ferry__describe_elements(struct walker *walker, uintptr_t object, size_t count, unsigned kind) {
    walker->type = type_of(walker->walk, kind);
    const size_t size = walker->object_size = walker->type->size;
    const uintptr_t end = object + count * size;
    walker->direction = kind & DIRECTION_MASK;
    walker->objects += count;
    if (count == BATCH) prefetch_bytes((const char *)end, min_size(count * size, PREFETCHED_BYTES));
    if (walker->screened && count > CHILDREN_AHEAD) ferry__prefetch_allocations(walker, object, count, size);
    if (walker->checks)
        describe_each(walker, object, end, kind, true);
    else
        describe_each(walker, object, end, kind, false);
}

void ferry__tasks_log_deep_slot(struct walker *walker, uintptr_t object, unsigned kind) {
    if (walker->deep_slot - object < walker->object_size) {
        walker->deep_offset = walker->deep_slot - object;
        walker->deep_size = walker->type->size;
        walker->deep_kind = kind;
        *walker->shape.heads++ = make_head(load_word(walker->deep_slot), 0, HEAD_HINT);
    }
    walker->deep_slot = 0;
}

ALWAYS_INLINE void run_single(struct walker *walker, const struct task *task, const ferry_type *type) {
    const uintptr_t object = task_address(task);
    const unsigned direction = task_kind(task) & DIRECTION_MASK;
    log_head(walker, task->origin, task->head & ~UINT64_C(7));
    walker->place = task->place;
    append(walker, (struct statement){task->place, object, type->size, SAID_OBJECT});
    begin_object(walker, object);
    walker->type = type;
    walker->object_size = type->size;
    walker->direction = direction;
    walker->objects++;
    walker->deep_slot = 0;
    type->describe((void *)object);
    mark_end(walker, false);
    if (UNLIKELY(walker->deep_slot)) ferry__tasks_log_deep_slot(walker, object, task_kind(task));
    ferry__log_run(walker, object, walker->object_size, RUN_DATA | direction);
}

/* A long array fetches ahead by itself. Of a short one, each element is taken to read what the last did. */
static void log_deep_slots(struct walker *walker, const struct task *task) {
    const size_t size = walker->type->size, offset = walker->deep_slot - walker->object;
    if (task->count > CHILDREN_AHEAD || offset >= size || walker->tail_padding) return;
    walker->deep_offset = offset;
    walker->deep_size = size;
    walker->deep_kind = task_kind(task);
    for (size_t i = 0; i < task->count; i++)
        *walker->shape.heads++ = make_head(load_word(task_address(task) + i * size + offset), 0, HEAD_HINT);
}

void ferry__tasks_run_claimed(struct walker *walker, const struct task *task) {
    const uintptr_t first = task_address(task);
    log_head(walker, task->origin, make_head(first, task_kind(task), task->head & TASK_ROWS ? HEAD_ROWS : HEAD_ARRAY));
    *walker->shape.heads++ = first << ADDRESS_SHIFT | task->count;
    walker->place = task->place;
    append(walker, (struct statement){task->place, first, task->count * element_size(walker->walk, task),
                                      task->head & TASK_ROWS && walker->placer ? SAID_TABLE : SAID_OBJECT});
    if (task->head & TASK_ROWS) {
        *walker->shape.heads++ = task->row_info;
        walker->shape.objects_before -= task->count; /* rows fill a block as objects do */
        ferry__say_rows(walker, first, task->count, task->row_info);
    } else {
        ferry__describe_elements(walker, first, task->count, task_kind(task));
        if (walker->deep_slot) log_deep_slots(walker, task);
    }
}

/* A root object that another one leads to is described in its own turn, with itself as FERRY_ROOT. */
static NOINLINE bool claim_in_root_scope(struct walker *walker, uintptr_t object, unsigned kind) {
    const struct root *root = walker->walk->root_scope->root;
    if (root && (kind & DIRECTION_MASK) == root->direction && is_same_type(type_of(walker->walk, kind), &root->type) &&
        object - root->host < root->count * root->type.size && (object - root->host) % root->type.size == 0)
        return false;
    return claim(claimer_of(walker, kind), claim_key(object, kind));
}

ALWAYS_INLINE bool claim_object(struct walker *walker, uintptr_t object, unsigned kind) {
    return UNLIKELY(walker->walk->root_scope) ? claim_in_root_scope(walker, object, kind)
                                              : claim(&walker->claimer, claim_key(object, kind));
}

/* Describes up to BATCH elements, and leaves the rest on the stack under what they lead to. */
static void run_array(struct walker *walker, struct task task) {
    const unsigned kind = task_kind(&task);
    const size_t size = element_size(walker->walk, &task);
    if (!(task.head & TASK_CLAIMED) && task.count > SHORT_REST) {
        size_t claimed = 0;
        while (claimed < task.count && claim_object(walker, task_address(&task) + claimed * size, kind)) claimed++;
        struct task mine = split_task(walker->walk, &task, claimed);
        if (task.count) ferry__tasks_push_unclaimed(walker, task, task.count);
        mine.head |= TASK_CLAIMED;
        task = mine;
    }
    if (task.count > BATCH) {
        struct task rest = task;
        task = split_task(walker->walk, &rest, BATCH);
        push_task(walker, rest);
    }
    if (task.head & TASK_CLAIMED) {
        if (task.count) ferry__tasks_run_claimed(walker, &task);
        return;
    }
    while (task.count) {
        const struct task one = split_task(walker->walk, &task, 1);
        if (claim_object(walker, task_address(&one), kind)) ferry__tasks_run_claimed(walker, &one);
    }
}

ALWAYS_INLINE uint64_t task_key(const struct task *task) { return claim_key(task_address(task), task_kind(task)); }

static void claim_and_run(struct walker *walker, const struct task *batch, size_t count) {
    claim_word *words[BATCH];
    for (size_t i = 0; i < count; i++) {
        const bool needs_claim = (batch[i].head & (TASK_SINGLE | TASK_CLAIMED)) == TASK_SINGLE;
        words[i] =
            needs_claim && !walker->walk->root_scope ? claim_word_of(&walker->claimer, task_key(&batch[i])) : NULL;
        if (words[i]) __builtin_prefetch((const void *)words[i], 1);
    }
    for (size_t i = 0; i < count && !has_stopped(walker->walk); i++) {
        const struct task *task = &batch[i];
        if (!(task->head & TASK_SINGLE)) {
            run_array(walker, *task);
        } else if (task->head & TASK_CLAIMED ||
                   (words[i] ? claim_bit(words[i], task_key(task))
                             : claim_object(walker, task_address(task), task_kind(task)))) {
            run_single(walker, task, type_of(walker->walk, task_kind(task)));
        }
    }
}

static NOINLINE void run_batch(struct walker *walker) {
    struct task batch[BATCH], *const end = batch + BATCH, *first = end;
    const struct task *const bottom = walker->tasks.items, *top = bottom + walker->tasks.count;
    uint32_t origin = 0;
    size_t elements = 0;
    do {
        elements += (--top)->count;
        origin = top->origin > origin ? top->origin : origin;
        __builtin_prefetch((const void *)task_address(top));
        __builtin_prefetch((const char *)task_address(top) + 24);
        *--first = *top;
    } while (top > bottom && elements + top[-1].count <= BATCH);
    walker->tasks.count = (size_t)(top - bottom);
    for (const struct task *task = first; walker->deep_kind && task < end; task++)
        if (!(task->head & TASK_ROWS))
            prefetch_deep_children(walker, task_address(task), task->count * walker->deep_size, task_kind(task));
    begin_batch(walker, origin);
    claim_and_run(walker, first, (size_t)(end - first));
    ferry__hand_over(walker);
}

/* A list has one object waiting at a time. Its nodes were most likely allocated in order. */
static NOINLINE void run_chain(struct walker *walker) {
    const struct task *waiting = walker->tasks.items;
    const uint16_t sort = (uint16_t)waiting->head;
    const ferry_type *type = type_of(walker->walk, task_kind(waiting));
    begin_batch(walker, waiting->origin);
    for (size_t steps = 0; steps < CHAIN_STEPS && walker->tasks.count == 1; steps++) {
        const struct task task = *(struct task *)walker->tasks.items;
        if ((uint16_t)task.head != sort) return;
        walker->tasks.count = 0;
        __builtin_prefetch((const char *)task_address(&task) + PREFETCHED_BYTES);
        if (!(sort & TASK_CLAIMED) && !claim_object(walker, task_address(&task), task_kind(&task))) return;
        run_single(walker, &task, type);
        ferry__hand_over(walker);
    }
}

void ferry__tasks_step(struct walker *walker) {
    if (walker->tasks.count == 1 && ((struct task *)walker->tasks.items)->head & TASK_SINGLE && !walker->observer)
        run_chain(walker);
    else
        run_batch(walker);
}
