/* Chunks pass through the ring in order. Cursors count how many have passed each stage:
 *
 *     chunk     0   1 | 2   3 | 4   5 | 6   7   8   9 | 10  11 ...
 *                   freed    sent    done            asked
 *               on the  on the  packed  with workers,   no room in
 *               device  wire            or waiting      the ring yet
 *
 * Here the caller next sends 4 and 5 as one copy, and sets a mark after it. When the device has passed the mark after
 * 3, `freed` becomes 4, and chunks 10 and 11 are admitted to the places of 2 and 3. On the way down, admitting a chunk
 * asks for its bytes, and the workers get it when its mark has passed. */
#include "pack/pipeline.h"

#include "base/thread_pool.h"
#include "pack/bytes.h"

#include <stdlib.h>

enum {
    CLASSIFIED_CHUNKS = 64, /* by one thread at a time */
    FEWEST_CHUNKS = 4,      /* in one copy: less does not pay for the call */
    MOST_SENT_CHUNKS = 128, /* in one copy: more holds the ring for too long */
    MOST_FETCHED_CHUNKS = 32,
    COPIES_IN_FLIGHT = 2, /* one on the wire and one behind it; meanwhile the next one grows */
    ENOUGH_WORKERS = 7    /* with so many, the caller does better to keep the wire busy than to pack */
};

struct item {
    const struct transfer *transfer;
    uint32_t chunk;
    unsigned need;
};

/* Items pass through these stages in order; each cursor counts those that have passed. */
struct cursors {
    size_t asked, done, sent, freed;
    size_t oldest_mark, next_mark, in_flight[2];
    struct {
        size_t end;
        bool is_send;
    } marks[DEVICE_MARKS];
};

struct pipeline {
    const struct device_scope *scope;
    const struct transfer *transfers;
    struct ring ring;
    struct item *items; /* NULL if they are all the chunks of one transfer */
    size_t count, ring_chunks;
    unsigned needs;
    ferry_status status;

    _Alignas(CACHE_LINE) atomic_size_t next;
    _Alignas(CACHE_LINE) atomic_size_t ready;
    atomic_bool aborted;
    atomic_int workers;
    _Alignas(CACHE_LINE) _Atomic uint32_t finished[MAX_RING_CHUNKS]; /* the item's number + 1 */
};

static struct item item_at(const struct pipeline *pipeline, size_t index) {
    return pipeline->items ? pipeline->items[index]
                           : (struct item){pipeline->transfers, (uint32_t)index, pipeline->transfers->need};
}

static size_t origin_of(const struct transfer *transfer) { return transfer->begin & ~(4 * KIB - 1); }

static size_t count_chunks(const struct transfer *transfer) {
    return transfer->begin < transfer->end ? divide_up(transfer->end - origin_of(transfer), CHUNK) : 0;
}

static size_t item_begin(struct item item) {
    return max_size(origin_of(item.transfer) + item.chunk * CHUNK, item.transfer->begin);
}

static size_t item_end(struct item item) {
    return min_size(origin_of(item.transfer) + item.chunk * CHUNK + CHUNK, item.transfer->end);
}

static bool follows(struct item item, struct item before) {
    return item.transfer == before.transfer && item.chunk == before.chunk + 1;
}

static char *stage_of(const struct pipeline *pipeline, size_t index) {
    const struct item item = item_at(pipeline, index);
    /* The host can store into the CPU device's memory. What comes down is rewritten first, and so is always staged. */
    if (pipeline->ring.is_bypassed && item.need & NEED_SEND) return (char *)(item.transfer->base + item_begin(item));
    return pipeline->ring.bytes + index % pipeline->ring_chunks * CHUNK +
           (item_begin(item) - origin_of(item.transfer)) % CHUNK;
}

/* A GPU reads lines that are still in a core's own cache at half speed. */
static NOINLINE void fill_past_caches(const struct transfer *transfer, char *stage, size_t begin, size_t end,
                                      int worker) {
    _Alignas(CACHE_LINE) char tile[CHUNK + CACHE_LINE];
    char *start = tile + (uintptr_t)stage % CACHE_LINE;
    transfer->work(transfer->context, start, begin, end, worker);
    ferry__stream_bytes(stage, start, end - begin);
}

void ferry__fill_ring(const struct transfer *transfer, char *stage, size_t begin, size_t end, int worker) {
    if (worker == 0) /* the caller's stack may be too small for a tile */
        transfer->work(transfer->context, stage, begin, end, worker);
    else
        fill_past_caches(transfer, stage, begin, end, worker);
}

static void work_on(struct pipeline *pipeline, size_t index, int worker) {
    const struct item item = item_at(pipeline, index);
    char *stage = stage_of(pipeline, index);
    if (item.need == NEED_SEND && !pipeline->ring.is_bypassed)
        ferry__fill_ring(item.transfer, stage, item_begin(item), item_end(item), worker);
    else if (item.need)
        item.transfer->work(item.transfer->context, stage, item_begin(item), item_end(item), worker);
    atomic_store_explicit(&pipeline->finished[index % pipeline->ring_chunks], (uint32_t)(index + 1),
                          memory_order_release);
}

static void work(struct pipeline *pipeline, int worker) {
    atomic_fetch_add(&pipeline->workers, 1);
    for (size_t index; (index = atomic_fetch_add(&pipeline->next, 1)) < pipeline->count;) {
        for (unsigned rounds = 0; index >= atomic_load(&pipeline->ready); ferry__spin_pause(&rounds))
            if (atomic_load(&pipeline->aborted)) return;
        work_on(pipeline, index, worker);
    }
}

static bool help(struct pipeline *pipeline) {
    if (atomic_load(&pipeline->workers) >= ENOUGH_WORKERS) return false;
    size_t index = atomic_load(&pipeline->next);
    if (index >= atomic_load(&pipeline->ready)) return false;
    if (atomic_compare_exchange_strong(&pipeline->next, &index, index + 1)) work_on(pipeline, index, 0);
    return true;
}

/* Asks for one copy for each stretch of items that are neighbours both on the device and in the ring. */
static void issue(struct pipeline *pipeline, size_t from, size_t to, unsigned need) {
    struct device *device = pipeline->scope->device;
    struct traffic *traffic = pipeline->scope->traffic;
    for (size_t first = from, last; first < to && pipeline->status == FERRY_OK; first = last + 1) {
        last = first;
        if (!(item_at(pipeline, first).need & need)) continue;
        while (last + 1 < to && (last + 1) % pipeline->ring_chunks && item_at(pipeline, last + 1).need & need &&
               follows(item_at(pipeline, last + 1), item_at(pipeline, last)))
            last++;
        const struct item item = item_at(pipeline, first);
        const size_t bytes = item_end(item_at(pipeline, last)) - item_begin(item);
        char *stage = stage_of(pipeline, first);
        const uint64_t address = item.transfer->base + item_begin(item);
        pipeline->status = need == NEED_SEND ? device->operations->send(device, address, stage, bytes)
                                             : device->operations->fetch(device, stage, address, bytes);
        traffic->transfers++;
        *(need == NEED_SEND ? &traffic->bytes_up : &traffic->bytes_down) += bytes;
    }
}

static void add_mark(struct pipeline *pipeline, struct cursors *at, size_t end, bool is_send) {
    struct device *device = pipeline->scope->device;
    const size_t mark = at->next_mark++ % DEVICE_MARKS;
    at->marks[mark].end = end;
    at->marks[mark].is_send = is_send;
    at->in_flight[is_send]++;
    if (pipeline->status == FERRY_OK) pipeline->status = device->operations->mark(device, mark);
}

static bool admit_items(struct pipeline *pipeline, struct cursors *at) {
    const size_t limit = min_size(pipeline->count, at->freed + pipeline->ring_chunks);
    if (at->asked == limit) return false;
    if (!(pipeline->needs & NEED_FETCH)) {
        atomic_store(&pipeline->ready, at->asked = limit);
        return true;
    }
    /* Batches start small and end small, so that the workers start early and finish soon after the wire. */
    const size_t from_edge = min_size(at->asked, (pipeline->count - at->asked) / 2);
    const size_t batch = min_size(max_size(from_edge, (size_t)FEWEST_CHUNKS * 2),
                                  min_size(MOST_FETCHED_CHUNKS, pipeline->ring_chunks / 4));
    const size_t end = min_size(at->asked + batch, pipeline->count);
    if (end > limit || at->in_flight[false] > COPIES_IN_FLIGHT) return false;
    issue(pipeline, at->asked, end, NEED_FETCH);
    add_mark(pipeline, at, at->asked = end, false);
    return true;
}

static bool send_finished(struct pipeline *pipeline, struct cursors *at) {
    while (at->done < at->asked && atomic_load_explicit(&pipeline->finished[at->done % pipeline->ring_chunks],
                                                        memory_order_acquire) == (uint32_t)(at->done + 1))
        at->done++;
    if (!(pipeline->needs & NEED_SEND)) at->freed = at->sent = at->done;
    const size_t waiting = at->done - at->sent, most = min_size(MOST_SENT_CHUNKS, pipeline->ring_chunks / 4);
    const bool is_last = at->done == pipeline->count;
    if (waiting == 0 ||
        (!is_last && (waiting < min_size(FEWEST_CHUNKS, most) || at->in_flight[true] >= COPIES_IN_FLIGHT)))
        return false;
    const size_t end = is_last ? at->done : at->sent + min_size(waiting, most);
    issue(pipeline, at->sent, end, NEED_SEND);
    at->sent = end;
    if (!is_last) add_mark(pipeline, at, end, true);
    return true;
}

static bool collect_mark(struct pipeline *pipeline, struct cursors *at) {
    struct device *device = pipeline->scope->device;
    const size_t mark = at->oldest_mark % DEVICE_MARKS;
    bool passed = false;
    if (at->oldest_mark != at->next_mark) pipeline->status = device->operations->has_passed(device, mark, &passed);
    if (!passed) return false;
    at->oldest_mark++;
    at->in_flight[at->marks[mark].is_send]--;
    if (at->marks[mark].is_send)
        at->freed = at->marks[mark].end;
    else
        atomic_store(&pipeline->ready, at->marks[mark].end);
    return true;
}

static void pump(struct pipeline *pipeline) {
    struct cursors at = {0};
    for (unsigned rounds = 0; at.sent < pipeline->count && pipeline->status == FERRY_OK;)
        if (!admit_items(pipeline, &at) && !send_finished(pipeline, &at) && at.sent < pipeline->count &&
            !collect_mark(pipeline, &at) && !help(pipeline))
            ferry__spin_pause(&rounds);
    atomic_store(&pipeline->aborted, true);
}

static void take_part(void *context, int worker) {
    if (worker == 0)
        pump(context);
    else
        work(context, worker);
}

static void classify_chunks(void *context, size_t batch, int worker) {
    const struct pipeline *pipeline = context;
    for (size_t i = batch * CLASSIFIED_CHUNKS; i < min_size((batch + 1) * CLASSIFIED_CHUNKS, pipeline->count); i++) {
        struct item *item = &pipeline->items[i];
        const struct transfer *transfer = item->transfer;
        item->need = transfer->need_of ? transfer->need_of(transfer->context, item_begin(*item), item_end(*item))
                                       : transfer->need;
    }
    (void)worker;
}

/* Clears the chunks that need only that, and keeps those that need work. */
static void select_items(struct pipeline *pipeline) {
    struct device *device = pipeline->scope->device;
    struct item *items = pipeline->items;
    const size_t chunks = pipeline->count;
    for (size_t i = 0, transfer = 0; i < chunks; transfer++)
        for (size_t chunk = 0, count = count_chunks(&pipeline->transfers[transfer]); chunk < count; chunk++)
            items[i++] = (struct item){&pipeline->transfers[transfer], (uint32_t)chunk, 0};
    ferry__thread_pool_for(pipeline->scope->threads, divide_up(chunks, CLASSIFIED_CHUNKS), classify_chunks, pipeline);
    pipeline->count = pipeline->needs = 0;
    for (size_t i = 0; i < chunks && pipeline->status == FERRY_OK; i++) {
        const struct item item = items[i];
        if (item.need == NEED_ZERO) {
            while (i + 1 < chunks && items[i + 1].need == NEED_ZERO && follows(items[i + 1], items[i])) i++;
            pipeline->status = device->operations->zero(device, item.transfer->base + item_begin(item),
                                                        item_end(items[i]) - item_begin(item));
        } else if (item.need) {
            pipeline->needs |= item.need;
            items[pipeline->count++] = item;
        }
    }
}

static void run_pipeline(struct pipeline *pipeline) {
    const struct device_scope *scope = pipeline->scope;
    struct device *device = scope->device;
    if (pipeline->items) select_items(pipeline);
    pipeline->ring_chunks = min_size(pipeline->ring.size / CHUNK, MAX_RING_CHUNKS);
    const size_t threads = min_size((size_t)scope->threads, pipeline->count < FEWEST_CHUNKS ? 1 : pipeline->count);
    if (pipeline->status == FERRY_OK) ferry__thread_pool_run((int)threads, take_part, pipeline);

    /* Also after a failure: the ring must be quiet before anyone else has it. */
    const ferry_status drained = device->operations->drain(device);
    if (drained != FERRY_OK) pipeline->status = drained;
}

ferry_status ferry__transfer_all(const struct device_scope *scope, const struct transfer *transfers, size_t count) {
    struct pipeline pipeline = {.scope = scope, .transfers = transfers};
    for (size_t i = 0; i < count; i++) pipeline.count += count_chunks(&transfers[i]);
    if (pipeline.count == 0) return FERRY_OK;
    pipeline.needs = transfers->need;
    if ((count > 1 || transfers->need_of) && !(pipeline.items = malloc(pipeline.count * sizeof *pipeline.items)))
        return ferry__fail_no_memory();
    pipeline.status = ferry__ring_take(scope->device, &scope->saved, pipeline.count * CHUNK, &pipeline.ring);
    if (pipeline.status == FERRY_OK) {
        run_pipeline(&pipeline);
        ferry__ring_return(scope->device);
    }
    free(pipeline.items);
    return pipeline.status;
}
