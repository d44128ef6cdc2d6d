#include "plan/plan.h"

#include "base/fingerprint.h"
#include "base/thread_pool.h"

#define FIRST_PAGE ((size_t)1024)
#define FULL_PAGE (8 * KIB - CACHE_LINE)

void ferry__plan_free(struct plan *plan) {
    ferry__arena_free(&plan->arena);
    memset(plan, 0, sizeof *plan);
}

bool ferry__plan_add_chunks(struct plan *plan, size_t count) {
    for (; plan->chunk_count < count; plan->chunk_count++) {
        const size_t index = plan->chunk_count + (1 << FIRST_PAGE_BITS);
        struct chunk **page = &plan->chunk_pages[63 - __builtin_clzll(index) - FIRST_PAGE_BITS];
        if (!*page && !(*page = ferry__arena_take(&plan->arena, index * sizeof **page))) return false;
        memset(numbered_chunk(plan, plan->chunk_count), 0, sizeof **page);
    }
    return true;
}

static void close_span(struct plan_writer *writer, struct span_stream *stream, size_t item_size) {
    if (!stream->open || writer->is_out_of_memory) return;
    stream->open->count = (uint16_t)((uint32_t)(stream->next - (char *)span_items(stream->open)) / (uint32_t)item_size);
    stream->open->kinds = (uint16_t)stream->kinds;
    stream->kinds = 0;
    if (item_size == sizeof(uint64_t)) writer->pointers += stream->open->count;
}

void ferry__span_open(struct plan_writer *writer, struct span_stream *stream, uint64_t place, size_t item_size) {
    close_span(writer, stream, item_size);
    char *start = (char *)round_up((uintptr_t)stream->next, _Alignof(struct span));
    if (!writer->is_out_of_memory && (uintptr_t)start + sizeof(struct span) + 2 * item_size > (uintptr_t)stream->end) {
        const size_t bytes = stream->end ? FULL_PAGE : FIRST_PAGE;
        start = ferry__arena_cursor_take(&writer->cursor, &writer->plan->arena, bytes);
        writer->is_out_of_memory = !start;
        stream->end = start ? start + bytes : NULL;
        /* Another core read these lines last, and stores would wait for them one at a time. */
        for (size_t at = 0; start && at < bytes; at += CACHE_LINE) __builtin_prefetch(start + at, 1);
    }
    if (writer->is_out_of_memory) {
        stream->next = writer->overflow;
        stream->end = NULL;
        return;
    }
    struct span *span = (struct span *)start;
    *span = (struct span){.next = stream->open, .key = stream->key = (uint32_t)(place / CHUNK)};
    stream->open = span;
    stream->next = span_items(span);
}

void ferry__plan_add_run(struct plan_writer *writer, uint64_t place, uintptr_t host, size_t bytes, unsigned flags,
                         unsigned marks) {
    const bool is_whole = is_one_piece(place, bytes);
    for (size_t done = 0, size; done < bytes; done += size) {
        size = is_whole ? bytes : min_size(bytes - done, WINDOW - (place + done) % WINDOW);
        plan_add_piece(writer, place + done, host + done, size, flags, marks);
    }
}

void ferry__plan_add_wide_slot(struct plan_writer *writer, uint64_t place, struct wide_slot slot) {
    writer->pointers++;
    writer->has_spare_slots |= slot.role == ROLE_SPARE;
    for (uint64_t chunk = place / CHUNK * CHUNK; chunk < place + POINTER_BYTES; chunk += CHUNK) {
        slot.position = (int32_t)(place - chunk);
        *(struct wide_slot *)stream_add(writer, &writer->wide_slots, chunk, sizeof slot) = slot;
    }
}

static void add_fingerprints(struct plan_writer *writer, struct span *span) {
    const size_t bytes = span->count * sizeof *span->fingerprints;
    span->fingerprints = ferry__arena_cursor_take(&writer->cursor, &writer->plan->arena, bytes);
    if (span->fingerprints)
        memset(span->fingerprints, 0, bytes);
    else
        writer->is_out_of_memory = true;
    span->kinds |= (uint16_t)WATCHED_RUNS;
}

/* Spans of one chunk mostly follow each other, and are then linked in together. */
static void flush_stream(struct plan_writer *writer, struct span_stream *stream, enum list list, size_t item_size) {
    const struct plan *plan = writer->plan;
    close_span(writer, stream, item_size);
    for (struct span *first = stream->open, *last, *rest; first && !writer->is_out_of_memory; first = rest) {
        unsigned kinds = 0;
        for (last = first;; last = last->next) {
            if (last->kinds & WATCHED_RUNS || (plan->watches_all && list == PIECES)) add_fingerprints(writer, last);
            kinds |= last->kinds;
            if (!last->next || last->next->key != first->key) break;
        }
        rest = last->next;
        struct chunk *chunk = plan_chunk(plan, (uint64_t)first->key * CHUNK);
        last->next = atomic_exchange_explicit(&chunk->lists[list], first, memory_order_relaxed);
        if (kinds) atomic_fetch_or_explicit(&chunk->kinds, kinds, memory_order_relaxed);
        writer->kinds |= kinds;
    }
    stream->open = NULL;
    stream->key = UINT32_MAX;
}

void ferry__plan_writer_flush(struct plan_writer *writer) {
    flush_stream(writer, &writer->pieces, PIECES, sizeof(struct piece));
    flush_stream(writer, &writer->slots[0], SLOTS, sizeof(uint64_t));
    flush_stream(writer, &writer->slots[1], SLOTS, sizeof(uint64_t));
    flush_stream(writer, &writer->wide_slots, WIDE_SLOTS, sizeof(struct wide_slot));
}

static void flush_writer(void *context, size_t index, int worker) {
    ferry__plan_writer_flush(((struct plan_writer **)context)[index]);
    (void)worker;
}

bool ferry__plan_finish(struct plan *plan, struct plan_writer **writers, size_t count) {
    size_t chunks = 0;
    for (size_t s = 0; !plan->chunk_count && s < plan->segment_count; chunks += divide_up(plan->ends[s++], CHUNK))
        plan->first_chunks[s] = chunks;
    if (!ferry__plan_add_chunks(plan, chunks)) return false;
    ferry__thread_pool_for(chunks > 16 ? (int)count : 1, count, flush_writer, (void *)writers);
    for (size_t i = 0; i < count; i++) {
        const struct plan_writer *writer = writers[i];
        if (writer->is_out_of_memory) return false;
        plan->kinds |= writer->kinds;
        plan->has_spare_slots |= writer->has_spare_slots;
        plan->bytes += writer->bytes;
        plan->pointers += writer->pointers;
    }
    return true;
}

/* A chunk that was sent has no fingerprints yet, so it goes again. */
bool ferry__plan_watch_all(struct plan *plan) {
    struct plan_writer writer = {.plan = plan};
    plan->watches_all = true;
    plan->kinds |= WATCHED_RUNS;
    for (size_t number = 0; number < plan->chunk_count; number++) {
        struct chunk *chunk = numbered_chunk(plan, number);
        for (struct span *span = chunk->lists[PIECES]; span; span = span->next)
            if (!span->fingerprints) add_fingerprints(&writer, span);
        if (chunk->lists[PIECES]) chunk->kinds = (chunk->kinds & ~(unsigned)CHUNK_IS_SENT) | WATCHED_RUNS;
    }
    return !writer.is_out_of_memory;
}

void ferry__plan_reserve(struct plan *plan, uint64_t place, size_t bytes) {
    plan->kinds |= runs_with(RUN_DATA);
    for (uint64_t at = place; at < place + bytes; at = round_up(at + 1, CHUNK))
        plan_chunk(plan, at)->kinds |= runs_with(RUN_DATA);
}

void ferry__plan_note_bytes(const struct plan *plan, uint64_t place, const char *bytes, size_t size) {
    for (uint64_t base = place / CHUNK * CHUNK; plan->kinds & WATCHED_RUNS && base < place + size; base += CHUNK) {
        const struct chunk *chunk = plan_find_chunk(plan, base);
        for (struct span *span = chunk ? chunk->lists[PIECES] : NULL; span; span = span->next) {
            const struct piece *pieces = span_items(span);
            for (size_t i = 0; span->fingerprints && i < span->count; i++) {
                const uint64_t start = base + pieces[i].position, end = start + run_length(pieces[i].run);
                if (start >= place + size || end <= place) continue;
                const bool is_inside = start >= place && end <= place + size;
                span->fingerprints[i] = is_inside ? ferry__fingerprint(bytes + (start - place), end - start) : 0;
            }
        }
    }
}

static void inherit_chunk(const struct chunk *chunk, const struct chunk *earlier) {
    enum { BUCKETS = 2048 };
    struct {
        const struct span *span;
        size_t index;
    } known[BUCKETS] = {0};
    for (const struct span *span = earlier->lists[PIECES]; span; span = span->next) {
        for (size_t i = 0; span->fingerprints && i < span->count; i++) {
            const size_t bucket = ((const struct piece *)span_items(span))[i].position / (CHUNK / BUCKETS);
            known[bucket].span = span;
            known[bucket].index = i;
        }
    }
    for (const struct span *span = chunk->lists[PIECES]; span; span = span->next) {
        for (size_t i = 0; span->fingerprints && i < span->count; i++) {
            const struct piece *piece = (const struct piece *)span_items(span) + i;
            const size_t bucket = piece->position / (CHUNK / BUCKETS);
            if (!known[bucket].span) continue;
            const struct piece *old = (const struct piece *)span_items(known[bucket].span) + known[bucket].index;
            if (old->run >> 4 == piece->run >> 4 && old->position == piece->position)
                span->fingerprints[i] = known[bucket].span->fingerprints[known[bucket].index];
        }
    }
}

void ferry__plan_inherit(struct plan *plan, const struct plan *earlier) {
    for (size_t s = 0; plan->kinds & earlier->kinds & WATCHED_RUNS && s < plan->segment_count; s++) {
        for (uint64_t place = make_place(s, 0); place_offset(place) < plan->ends[s]; place += CHUNK) {
            const struct chunk *chunk = plan_chunk(plan, place), *old = plan_find_chunk(earlier, place);
            if (old && chunk->kinds & old->kinds & WATCHED_RUNS) inherit_chunk(chunk, old);
        }
    }
}
