/* Runs the descriptions of the blocks that have been placed, a chunk at a time, as a copying garbage collector does.
 *
 * The plan's own pieces are the list of what waits: a task is a stretch of them. Only a long array has a task of its
 * own. A thread finishes the tasks of one chunk before it turns to what they led to, so that the chunk can be sent. */
#include "base/fingerprint.h"
#include "plan/placer.h"

enum {
    SEARCHED_TASKS = 12,
    BURST = 16, /* pieces that are fetched together, so that their misses in the TLB overlap */
    BLOCKS_AHEAD = 32,
    DEEP_AHEAD = 16,
    CHAIN_BYTES_AHEAD = 2048,
    STEPS_BETWEEN_SERVICES = 8
};

static struct task *top_task(const struct walker *walker) {
    return (struct task *)walker->tasks.items + walker->tasks.count - 1;
}

/* The top task must end in the same span, and wait for the same block of the shape log. */
static bool joins_top_task(const struct placer *placer, const struct piece *first) {
    const uintptr_t end = (uintptr_t)placer->joinable;
    if (!placer->walker->tasks.count || end <= (uintptr_t)placer->writer.pieces.open || end > (uintptr_t)first)
        return false;
    const struct task *top = top_task(placer->walker);
    return is_record_task(top) && task_address(top) + top->count * sizeof *first == end &&
           top->origin == placer->walker->shape.number;
}

/* The plain pieces between the last task and these do no harm in it. */
void ferry__push_pieces(struct placer *placer, const struct piece *first, const struct piece *end) {
    struct walker *walker = placer->walker;
    if (joins_top_task(placer, first)) {
        first = placer->joinable;
        top_task(walker)->count += (uint32_t)(end - first);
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
    struct task *const top = top_task(placer->walker), *closed = NULL;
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

static void scan_array(struct placer *placer, struct task *task) {
    struct walker *walker = placer->walker;
    const struct task batch = split_task(walker->walk, task, min_size(task->count, BATCH));
    ferry__tasks_run_claimed(walker, &batch);
    for (uint64_t at = batch.place, next; at < task->place; at = next) {
        next = min_size(chunk_place(at) + CHUNK, task->place);
        count_scanned(placer, chunk_place(at), next - at);
    }
}

/* Plain blocks too, since they are packed soon. */
ALWAYS_INLINE void prefetch_blocks(const struct piece *piece, const struct piece *end) {
    for (; piece < end; piece++) {
        __builtin_prefetch((const void *)run_start(piece->run));
        __builtin_prefetch((const char *)run_start(piece->run) + (run_length(piece->run) - 1) % 128);
    }
}

static NOINLINE void prefetch_deep(const struct walker *walker, const struct piece *first, const struct piece *end) {
    const unsigned kind = walker->deep_kind;
    for (const struct piece *piece = first; kind && piece < end; piece++)
        if (piece_kind(piece) == kind)
            prefetch_deep_children(walker, run_start(piece->run), run_length(piece->run), kind);
    ferry_allocation_prefetcher *const prefetch = prefetcher_of(walker);
    if (!prefetch) return;
    ferry__begin_comparing();
    for (const struct piece *piece = first; piece < end; piece++)
        if (piece_kind(piece) && run_length(piece->run) <= LARGEST_SEARCHED)
            prefetch((const void *)run_start(piece->run), 1, run_length(piece->run));
    ferry__end_comparing();
}

ALWAYS_INLINE const struct piece *ahead_of(const struct piece *piece, size_t distance, const struct piece *end) {
    return (const struct piece *)min_size((uintptr_t)piece + distance * sizeof *piece, (uintptr_t)end);
}

static NOINLINE void describe_short_array(struct walker *walker, const struct piece *piece) {
    const uint64_t chunk = (uint64_t)walker->placer->writer.slots[IN_OBJECT].key * CHUNK;
    struct task array = make_task(walker, run_start(piece->run), piece_kind(piece), 0, chunk + piece->position);
    array.count = (uint32_t)run_length(piece->run) / (uint32_t)element_size(walker->walk, &array);
    ferry__tasks_run_claimed(walker, &array);
    walker->placer->object = (struct placed){0};
}

/* Describes single objects of the first one's kind, and passes over plain blocks. Returns the piece that it stops at.
 */
static NOINLINE const struct piece *describe_singles(struct walker *walker, const struct piece *piece,
                                                     const struct piece *end, const ferry_type *type) {
    struct placer *placer = walker->placer;
    const uint64_t sort = (uint64_t)piece->marks << 16 | (uint16_t)piece->run;
    walker->type = type;
    walker->direction = piece_kind(piece) & DIRECTION_MASK;
    walker->deep_slot = 0;
    placer->window.reach = max_size(type->size, POINTER_BYTES - 1) - (POINTER_BYTES - 1);
    for (; piece < end; piece++) {
        if (((uint64_t)piece->marks << 16 | (uint16_t)piece->run) != sort) {
            if (piece_kind(piece)) break;
            continue;
        }
        const uintptr_t object = run_start(piece->run);
        *walker->shape.heads++ = make_head(object, piece_kind(piece), HEAD_SINGLE);
        placer->window.first = object;
        placer->window.shift = piece->position - object;
        walker->object_size = type->size;
        walker->objects++;
        begin_object(walker, object);
        type->describe((void *)object);
        mark_end(walker, false);
        if (UNLIKELY(walker->deep_slot)) ferry__tasks_log_deep_slot(walker, run_start(piece->run), piece_kind(piece));
    }
    return piece;
}

/* The pieces lie in the chunk of the first stream of slots. */
ALWAYS_INLINE void describe_pieces(struct walker *walker, const struct piece *piece, const struct piece *end) {
    while (piece < end) {
        const ferry_type *type = type_of(walker->walk, piece_kind(piece));
        if (!piece_kind(piece))
            piece++;
        else if (run_length(piece->run) == type->size)
            piece = describe_singles(walker, piece, end, type);
        else
            describe_short_array(walker, piece++);
    }
}

static void scan_pieces(struct placer *placer, struct task *task, size_t most_objects) {
    struct walker *walker = placer->walker;
    const struct piece *const first = (const struct piece *)task_address(task), *const end = first + task->count;
    if (first != placer->prefetched) {
        prefetch_blocks(first, ahead_of(first, BLOCKS_AHEAD, end));
        if (walker->deep_kind | walker->screened) prefetch_deep(walker, first, ahead_of(first, DEEP_AHEAD, end));
    }
    log_wait(walker, task->origin);
    placer->object = (struct placed){0};
    if (task->place / CHUNK != placer->writer.slots[IN_OBJECT].key) ferry__open_slots(placer, IN_OBJECT, task->place);
    const struct log_mark mark = mark_log(walker);
    const struct piece *piece = first;
    for (const struct piece *next; piece < end && walker->objects < most_objects && !has_stopped(walker->walk);
         piece = next) {
        next = ahead_of(piece, BURST, end);
        prefetch_blocks(ahead_of(piece, BLOCKS_AHEAD, end), ahead_of(next, BLOCKS_AHEAD, end));
        if (walker->deep_kind | walker->screened)
            prefetch_deep(walker, ahead_of(piece, DEEP_AHEAD, end), ahead_of(next, DEEP_AHEAD, end));
        describe_pieces(walker, piece, next);
    }
    ferry__shorten_log(placer, mark, (struct pieces){first, piece});
    count_scanned(placer, task->place, split_task(walker->walk, task, (size_t)(piece - first)).count);
    placer->prefetched = task->count ? piece : NULL;
}

/* A list has one object waiting at a time. While that is in the open chunk, which this thread holds, it needs no task.
 * Its nodes were most likely allocated in order. */
static void scan_chain(struct placer *placer, size_t most_objects) {
    struct walker *walker = placer->walker;
    placer->object = (struct placed){0};
    placer->joinable = NULL;
    const struct span *const span = placer->writer.pieces.open;
    const struct log_mark mark = mark_log(walker);
    struct pieces described = {0};
    while (walker->objects < most_objects && !walker->tasks.count) {
        const struct pieces next = ferry__claim_pieces(placer);
        if (next.first == next.end) break;
        if (next.first + 1 != next.end || placer->writer.pieces.key != placer->writer.slots[IN_OBJECT].key) {
            ferry__push_pieces(placer, next.first, next.end);
            break;
        }
        __builtin_prefetch((const char *)run_start(next.first->run) + CHAIN_BYTES_AHEAD);
        describe_pieces(walker, next.first, next.end);
        described = (struct pieces){described.first ? described.first : next.first, next.end};
    }
    if (described.first && placer->writer.pieces.open == span) ferry__shorten_log(placer, mark, described);
}

/* All statements of a step belong to one block of the shape log, which the tasks that they lead to wait for. */
void ferry__scan_step(struct walker *walker) {
    struct placer *placer = walker->placer;
    const size_t most_objects = walker->objects + BATCH;
    struct task *chosen = choose_task(placer), task;
    begin_batch(walker, chosen->origin);
    for (size_t tasks = 1;; tasks++) {
        task = take_task(walker, chosen);
        if (is_record_task(&task))
            scan_pieces(placer, &task, most_objects);
        else
            scan_array(placer, &task);
        if (task.count) break;
        if (!walker->tasks.count) scan_chain(placer, most_objects);
        if (!walker->tasks.count || walker->objects >= most_objects || tasks == BATCH || has_stopped(walker->walk))
            break;
        chosen = choose_task(placer);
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
