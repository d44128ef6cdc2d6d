/* Runs the descriptions of the blocks that have been placed, a chunk at a time, as a copying garbage collector does.
 *
 * The plan's own pieces are the list of what waits: a task is a stretch of them. Only a long array has a task of its
 * own. A thread finishes the tasks of one chunk before it turns to what they led to, so that the chunk can be sent. */
#include "plan/placer.h"

enum {
    SEARCHED_TASKS = 12,
    BURST = 8, /* pieces that are fetched together, so that their misses in the TLB overlap */
    BLOCKS_AHEAD = 32,
    DEEP_AHEAD = 16,
    STEPS_BETWEEN_SERVICES = 8
};

/* The plain pieces between the last task and these do no harm in it. */
void ferry__push_pieces(struct placer *placer, const struct piece *first, const struct piece *end) {
    struct walker *walker = placer->walker;
    const struct piece *joinable = placer->joinable;
    struct task *top = walker->tasks.count ? (struct task *)walker->tasks.items + walker->tasks.count - 1 : NULL;
    if (top && (uintptr_t)joinable > (uintptr_t)placer->writer.pieces.open && (uintptr_t)joinable <= (uintptr_t)first &&
        is_record_task(top) && (const struct piece *)task_address(top) + top->count == joinable &&
        top->origin == walker->shape.number) {
        first = joinable;
        top->count += (uint32_t)(end - first);
    } else {
        struct task task = make_task(walker, (uintptr_t)first, 0, TASK_RECORDS, placer->chunk_end - CHUNK);
        task.count = (uint32_t)(end - first);
        push_task(walker, task);
    }
    placer->named += (size_t)(end - first);
    placer->joinable = end;
}

void ferry__push_array(struct placer *placer, struct placed array, unsigned kind) {
    struct walker *walker = placer->walker;
    placer->joinable = NULL;
    ferry__hold_until_scanned(placer, array.place, array.bytes);
    ferry__tasks_push_many(walker, make_task(walker, array.first, kind, TASK_CLAIMED, array.place),
                           array.bytes / type_of(walker->walk, kind)->size);
}

/* The open chunk comes last, since it cannot be finished yet. */
static struct task *choose_task(const struct placer *placer) {
    const struct vector *tasks = &placer->walker->tasks;
    struct task *const top = (struct task *)tasks->items + tasks->count - 1, *closed = NULL;
    for (size_t depth = 0; depth < min_size(tasks->count, SEARCHED_TASKS); depth++) {
        const uint64_t chunk = chunk_place((top - depth)->place);
        if (chunk == placer->chunk_end - CHUNK) continue;
        if (chunk == placer->scanned.place) return top - depth;
        if (!closed) closed = top - depth;
    }
    return closed ? closed : top;
}

/* Of a long array, it takes the elements that start in the first chunk. */
static struct task take_task(struct walker *walker, struct task *chosen) {
    if (!is_record_task(chosen)) {
        const size_t count = divide_up(CHUNK - chosen->place % CHUNK, element_size(walker->walk, chosen));
        if (count < chosen->count) return split_task(walker->walk, chosen, count);
    }
    const struct task task = *chosen;
    for (const struct task *top = (struct task *)walker->tasks.items + --walker->tasks.count; chosen < top; chosen++)
        chosen[0] = chosen[1];
    return task;
}

ALWAYS_INLINE void count_scanned(struct placer *placer, uint64_t chunk, size_t amount) {
    if (chunk != placer->scanned.place) ferry__scan_other_chunk(placer, chunk);
    placer->scanned.amount += amount;
}

static size_t scan_array(struct placer *placer, struct task *task) {
    struct walker *walker = placer->walker;
    const struct task batch = split_task(walker->walk, task, min_size(task->count, BATCH));
    ferry__tasks_run_claimed(walker, &batch);
    for (uint64_t at = batch.place, next; at < task->place; at = next) {
        next = min_size(chunk_place(at) + CHUNK, task->place);
        count_scanned(placer, chunk_place(at), next - at);
    }
    return batch.count;
}

/* Plain blocks too, since they are packed soon. */
ALWAYS_INLINE void prefetch_blocks(const struct piece *piece, const struct piece *end) {
    for (; piece < end; piece++) {
        __builtin_prefetch((const void *)run_start(piece->run));
        __builtin_prefetch((const char *)run_start(piece->run) + (run_length(piece->run) - 1) % 128);
    }
}

static NOINLINE void prefetch_deep(const struct walker *walker, const struct piece *piece, const struct piece *end) {
    for (; piece < end; piece++)
        prefetch_deep_children(walker, run_start(piece->run), run_length(piece->run), piece_kind(piece));
}

ALWAYS_INLINE const struct piece *ahead_of(const struct piece *piece, size_t distance, const struct piece *end) {
    return (const struct piece *)min_size((uintptr_t)piece + distance * sizeof *piece, (uintptr_t)end);
}

static NOINLINE size_t describe_short_array(struct walker *walker, const struct task *task, const struct piece *piece) {
    struct task array = make_task(walker, run_start(piece->run), piece_kind(piece), 0, task->place + piece->position);
    array.count = (uint32_t)run_length(piece->run) / (uint32_t)element_size(walker->walk, &array);
    array.origin = task->origin;
    ferry__tasks_run_claimed(walker, &array);
    walker->placer->object = (struct placed){0};
    return array.count;
}

/* Returns how many objects there were. */
ALWAYS_INLINE size_t describe_pieces(struct walker *walker, const struct task *task, const struct piece *piece,
                                     const struct piece *end) {
    struct placer *placer = walker->placer;
    size_t singles = 0, elements = 0;
    const ferry_type *type = NULL;
    for (unsigned kind = 0; piece < end; piece++) {
        if (!piece_kind(piece)) continue;
        if (piece_kind(piece) != kind) {
            type = walker->type = type_of(walker->walk, kind = piece_kind(piece));
            walker->direction = kind & DIRECTION_MASK;
            walker->deep_slot = 0;
            placer->window.reach = max_size(type->size, POINTER_BYTES - 1) - (POINTER_BYTES - 1);
        }
        const uintptr_t object = run_start(piece->run);
        const size_t size = type->size;
        if (UNLIKELY(run_length(piece->run) != size)) {
            elements += describe_short_array(walker, task, piece);
            kind = 0;
            continue;
        }
        *walker->shape.heads++ = make_head(object, kind, HEAD_SINGLE);
        placer->window.first = object;
        placer->window.shift = piece->position - object;
        walker->object_size = size;
        begin_object(walker, object);
        type->describe((void *)object);
        mark_end(walker, false);
        if (UNLIKELY(walker->deep_slot)) ferry__tasks_log_deep_slot(walker, object, kind);
        singles++;
    }
    walker->objects += singles;
    return singles + elements;
}

static size_t scan_pieces(struct placer *placer, struct task *task, size_t wanted) {
    struct walker *walker = placer->walker;
    const struct piece *const first = (const struct piece *)task_address(task), *const end = first + task->count;
    if (first != placer->prefetched && task->count > 1) {
        prefetch_blocks(first, ahead_of(first, BLOCKS_AHEAD, end));
        if (walker->deep_kind) prefetch_deep(walker, first, ahead_of(first, DEEP_AHEAD, end));
    }
    log_wait(walker, task->origin);
    placer->object = (struct placed){0};
    if (task->place / CHUNK != placer->writer.slots[IN_OBJECT].key) ferry__open_slots(placer, IN_OBJECT, task->place);
    size_t objects = 0;
    const struct piece *piece = first;
    for (const struct piece *next; piece < end && objects < wanted && !has_stopped(walker->walk); piece = next) {
        next = ahead_of(piece, BURST, end);
        prefetch_blocks(ahead_of(piece, BLOCKS_AHEAD, end), ahead_of(next, BLOCKS_AHEAD, end));
        if (walker->deep_kind) prefetch_deep(walker, ahead_of(piece, DEEP_AHEAD, end), ahead_of(next, DEEP_AHEAD, end));
        objects += describe_pieces(walker, task, piece, next);
    }
    task->head += (uint64_t)((uintptr_t)piece - (uintptr_t)first) << ADDRESS_SHIFT;
    task->count -= (uint32_t)(piece - first);
    placer->prefetched = task->count ? piece : NULL;
    count_scanned(placer, task->place, (size_t)(piece - first));
    return objects;
}

/* All statements of a step belong to one block of the shape log, which the tasks that they lead to wait for. */
void ferry__scan_step(struct walker *walker) {
    struct placer *placer = walker->placer;
    struct task *chosen = choose_task(placer), task;
    begin_batch(walker, chosen->origin);
    for (size_t objects = 0, tasks = 1;; tasks++) {
        task = take_task(walker, chosen);
        objects += is_record_task(&task) ? scan_pieces(placer, &task, BATCH - objects) : scan_array(placer, &task);
        if (task.count || objects >= BATCH || tasks == BATCH) break;
        if (walker->tasks.count == 0) ferry__settle(walker); /* a list has one object waiting at a time */
        if (walker->tasks.count == 0 || has_stopped(walker->walk)) break;
        chosen = walker->tasks.count == 1 ? walker->tasks.items : choose_task(placer);
        if (chosen->origin > walker->shape.number) break;
    }
    ferry__settle(walker);
    if (task.count) push_task(walker, task);
    if (placer->releases.count || ++placer->steps % STEPS_BETWEEN_SERVICES == 0) ferry__release_chunks(placer);
}

size_t ferry__list_singles(const struct walker *walker, struct task *singles) {
    const struct task *tasks = walker->tasks.items;
    size_t count = 0;
    for (const struct task *task = tasks; task < tasks + min_size(walker->tasks.count, BATCH); task++) {
        const struct piece *piece = (const struct piece *)task_address(task);
        for (size_t i = 0; is_record_task(task) && i < task->count && count < BATCH; i++, piece++) {
            if (!piece_kind(piece) || run_length(piece->run) != type_of(walker->walk, piece_kind(piece))->size)
                continue;
            singles[count] = make_task(walker, run_start(piece->run), piece_kind(piece), TASK_SINGLE, 0);
            singles[count++].origin = task->origin;
        }
    }
    return count;
}
