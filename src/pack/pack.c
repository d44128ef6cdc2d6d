/* Moves a whole copy, a chunk at a time, as its plan says. */
#include "pack/pack.h"

#include "base/fingerprint.h"
#include "pack/bytes.h"

unsigned ferry__moving_runs(enum movement movement) {
    if (movement == MOVE_DOWNLOAD) return runs_going(RUN_DATA, GOES_DOWN) | runs_going(RUN_SPARE, GOES_DOWN);
    return runs_going(RUN_DATA, GOES_UP) | (movement == MOVE_UPDATE ? runs_going(RUN_SPARE, GOES_UP) : 0);
}

/* One chunk in the ring. */
struct stage {
    const struct chunk *chunk;
    char *bytes;
    size_t size;
    uint64_t place;
};

#define FOR_EACH_SPAN(span, chunk, list)                                                                        \
    for (const struct span *(span) = atomic_load_explicit(&(chunk)->lists[list], memory_order_relaxed); (span); \
         (span) = (span)->next)

ALWAYS_INLINE uint64_t device_value(const struct packer *packer, uint64_t slot) {
    return packer->shifts[place_segment(slot_target(slot))] + slot_target(slot);
}

/* Another core wrote the spans, and they are too short for the hardware to fetch them ahead. */
static void prefetch_span(const struct span *span, size_t item_size) {
    prefetch_bytes(span, min_size(sizeof *span + span->count * item_size, 8 * KIB));
    __builtin_prefetch(span->next);
}

static void send_wide_slots(const struct packer *packer, const struct stage *stage) {
    struct translator translator = packer->move->translator;
    FOR_EACH_SPAN(span, stage->chunk, WIDE_SLOTS) {
        const struct wide_slot *slot = span_items(span);
        for (const struct wide_slot *end = slot + span->count; slot < end; slot++) {
            if (!slot_goes_up(slot, packer->moving)) continue;
            uint64_t value = slot->role == ROLE_KEEP ? load_word(slot->host) : slot->device_value;
            if (slot->role == ROLE_SPARE && packer->move->movement != MOVE_UPLOAD)
                ferry__pointer_to_device(&translator, slot->host, ROLE_SPARE, load_word(slot->host), &value);
            ferry__put_word(stage->bytes, stage->size, slot->position, value);
        }
    }
}

/* A bit for each page of the chunk that one piece fills, with no slot in it. */
static unsigned plain_pages(const struct chunk *chunk) {
    unsigned pages = 0;
    FOR_EACH_SPAN(span, chunk, PIECES) {
        const struct piece *pieces = span_items(span);
        for (size_t i = 0; i < span->count; i++)
            if (run_length(pieces[i].run) == WINDOW && pieces[i].position % WINDOW == 0)
                pages |= 1u << pieces[i].position / WINDOW;
    }
    FOR_EACH_SPAN(span, chunk, SLOTS) {
        for (size_t i = 0; pages && i < span->count; i++)
            pages &= ~(1u << slot_position(((const uint64_t *)span_items(span))[i]) / WINDOW);
    }
    return chunk->lists[WIDE_SLOTS] ? 0 : pages;
}

static void note_slots(const struct packer *packer, const struct stage *stage) {
    struct baseline *baseline = packer->move->baseline;
    FOR_EACH_SPAN(span, stage->chunk, SLOTS) {
        for (size_t i = 0; i < span->count; i++) {
            const size_t at = slot_position(((const uint64_t *)span_items(span))[i]);
            ferry__baseline_note(baseline, stage->place + at, stage->bytes + at, POINTER_BYTES, NOTED_EXACTLY);
        }
    }
    FOR_EACH_SPAN(span, stage->chunk, WIDE_SLOTS) {
        const struct wide_slot *slot = span_items(span);
        for (const struct wide_slot *end = slot + span->count; slot < end; slot++) {
            const size_t at = slot->position < 0 ? 0 : (size_t)slot->position;
            const size_t bytes = min_size((size_t)slot->position + POINTER_BYTES, stage->size) - at;
            if (slot_goes_up(slot, packer->moving))
                ferry__baseline_note(baseline, stage->place + at, stage->bytes + at, bytes, NOTED_EXACTLY);
        }
    }
}

/* Where all moves, the padding is noted too, so that a reshape finds whole pages unchanged. */
static void note_baseline(const struct packer *packer, const struct stage *stage) {
    struct baseline *baseline = packer->move->baseline;
    const unsigned plain = baseline->uses_sums ? plain_pages(stage->chunk) : 0;
    if (packer->move->movement == MOVE_UPLOAD || !(stage->chunk->kinds & LIVE_RUNS & ~packer->moving)) {
        for (size_t at = 0; at < stage->size; at += WINDOW)
            ferry__baseline_note(baseline, stage->place + at, stage->bytes + at, min_size(stage->size - at, WINDOW),
                                 plain >> at / WINDOW & 1 ? NOTED_PLAIN : NOTED_EXACTLY);
        return;
    }
    FOR_EACH_SPAN(span, stage->chunk, PIECES) {
        const struct piece *piece = span_items(span);
        for (const struct piece *end = piece + span->count; piece < end; piece++)
            if (packer->moving >> run_flags(piece->run) & 1)
                ferry__baseline_note(baseline, stage->place + piece->position, stage->bytes + piece->position,
                                     run_length(piece->run),
                                     plain >> piece->position / WINDOW & 1 ? NOTED_PLAIN : NOTED_EXACTLY);
    }
    if (packer->move->movement != MOVE_DOWNLOAD) note_slots(packer, stage);
}

static void take_fingerprints(const struct plan *plan, const struct stage *stage) {
    FOR_EACH_SPAN(span, stage->chunk, PIECES) {
        const struct piece *pieces = span_items(span);
        for (size_t i = 0; span->fingerprints && i < span->count; i++)
            if (is_watched(plan, &pieces[i]))
                span->fingerprints[i] =
                    ferry__fingerprint(stage->bytes + pieces[i].position, run_length(pieces[i].run));
    }
}

/* Wide slots go first, since of a slot that was named twice the narrow role wins. */
static void pack_chunk(const struct packer *packer, const struct stage *stage) {
    const struct move *move = packer->move;
    const unsigned kinds = stage->chunk->kinds;
    if (move->movement == MOVE_UPLOAD && kinds & LIVE_RUNS & ~packer->moving) memset(stage->bytes, 0, stage->size);
    FOR_EACH_SPAN(span, stage->chunk, PIECES) {
        prefetch_span(span, sizeof(struct piece));
        ferry__gather_pieces(span_items(span), span->count, stage->bytes, packer->moving);
    }
    if (stage->chunk->lists[WIDE_SLOTS]) send_wide_slots(packer, stage);
    FOR_EACH_SPAN(span, stage->chunk, SLOTS) {
        const uint64_t *slots = span_items(span);
        char *const bytes = stage->bytes;
        prefetch_span(span, sizeof *slots);
#pragma GCC unroll 4
        for (size_t i = 0, count = span->count; i < count; i++)
            store_word(bytes + slot_position(slots[i]), device_value(packer, slots[i]));
    }
    if (move->baseline->exists) note_baseline(packer, stage);
    if (kinds & WATCHED_RUNS) take_fingerprints(move->plan, stage);
}

static void receive_slots(const struct packer *packer, const struct stage *stage, struct findings *findings,
                          uint8_t *is_slot) {
    FOR_EACH_SPAN(span, stage->chunk, SLOTS) {
        const uint64_t *slots = span_items(span);
        const uintptr_t bytes = (uintptr_t)stage->bytes;
        prefetch_span(span, sizeof *slots);
        for (size_t i = 0, count = span->count; i < count; i++) {
            const uint64_t slot = slots[i], value = load_word(bytes + slot_position(slot));
            __builtin_prefetch((const char *)bytes + slot_position(slot) + KIB);
            is_slot[slot_position(slot) / POINTER_BYTES] = true;
            if (UNLIKELY(value != device_value(packer, slot)))
                ferry__note_word(findings,
                                 (struct changed_word){stage->place + slot_position(slot), value, .is_slot = true});
        }
    }
    FOR_EACH_SPAN(span, stage->chunk, WIDE_SLOTS) {
        const struct wide_slot *slot = span_items(span);
        for (const struct wide_slot *end = slot + span->count; slot < end; slot++) {
            if (slot->flags && !(slot->flags & GOES_DOWN)) continue;
            /* This leaves the stage as it is, for the fingerprints. */
            if (slot->position % POINTER_BYTES == 0 && (slot->role == ROLE_HOST_ONLY || slot->role == ROLE_DEVICE_ONLY))
                is_slot[slot->position / POINTER_BYTES] = true;
            else
                ferry__receive_slot(findings, stage->bytes, stage->size, stage->place, slot, slot->position);
        }
    }
}

/* Whether a kernel has changed a watched piece. A string may be a literal, so only its changed bytes are stored. */
static NOINLINE bool receive_watched(struct findings *findings, const struct piece *piece, const char *staged,
                                     uint64_t *fingerprint) {
    const uint64_t before = *fingerprint;
    char *host = (char *)run_start(piece->run);
    if ((*fingerprint = ferry__fingerprint(staged, run_length(piece->run))) == before) return false;
    if (run_flags(piece->run) & GOES_DOWN) return true;
    for (size_t i = 0; i < run_length(piece->run); i++) {
        if (host[i] == staged[i]) continue;
        host[i] = staged[i];
        findings->has_changes = true;
    }
    return false;
}

static void unpack_span(const struct packer *packer, const struct stage *stage, const struct span *span,
                        struct findings *findings, const uint8_t *is_slot) {
    const struct piece *pieces = span_items(span);
    const size_t count = span->count;
    for (size_t i = 0; i < min_size(count, PIECES_AHEAD); i++) prefetch_piece(&pieces[i], false);
    for (size_t i = 0; i < count;) {
        const struct piece *piece = &pieces[i];
        const char *staged = stage->bytes + piece->position;
        const bool comes = span->fingerprints && is_watched(packer->move->plan, piece)
                               ? receive_watched(findings, piece, staged, &span->fingerprints[i])
                               : packer->moving >> run_flags(piece->run) & 1;
        if (comes && piece_content(piece) == CONTENT_REALS) {
            i += ferry__scatter_reals(piece, span->fingerprints ? 1 : count - i, stage->bytes, packer->moving);
            continue;
        }
        prefetch_piece(&pieces[min_size(i + PIECES_AHEAD, count - 1)], false);
        if (comes)
            scatter_any(findings, (char *)run_start(piece->run), staged, run_length(piece->run),
                        stage->place + piece->position, is_slot + piece->position / POINTER_BYTES);
        i++;
    }
}

static void unpack_chunk(const struct packer *packer, const struct stage *stage, struct findings *findings) {
    uint8_t is_slot[CHUNK / POINTER_BYTES + 1];
    memset(is_slot, 0, stage->size / POINTER_BYTES + 1);
    if (packer->move->baseline->exists) note_baseline(packer, stage);
    ferry__begin_comparing();
    receive_slots(packer, stage, findings, is_slot);
    FOR_EACH_SPAN(span, stage->chunk, PIECES) {
        prefetch_span(span, sizeof(struct piece));
        unpack_span(packer, stage, span, findings, is_slot);
    }
    ferry__end_comparing();
}

/* NOLINTNEXTLINE(readability-non-const-parameter): it is written through the stage. */
static void work_on_chunk(void *context, char *bytes, size_t begin, size_t end, int worker) {
    const struct segment_packer *part = context;
    const struct packer *packer = part->packer;
    const uint64_t place = make_place((size_t)(part - packer->segments), begin);
    const struct stage stage = {plan_chunk(packer->move->plan, place), bytes, end - begin, place};
    if (packer->move->movement == MOVE_DOWNLOAD)
        unpack_chunk(packer, &stage, &packer->move->findings[worker]);
    else
        pack_chunk(packer, &stage);
}

static unsigned chunk_need(void *context, size_t begin, size_t end) {
    const struct segment_packer *part = context;
    const struct packer *packer = part->packer;
    const struct chunk *chunk = plan_chunk(packer->move->plan, make_place((size_t)(part - packer->segments), begin));
    const unsigned live = chunk->kinds & LIVE_RUNS, moving = live & packer->moving;
    (void)end;
    if (packer->move->movement == MOVE_DOWNLOAD) return moving || chunk->kinds & WATCHED_RUNS ? NEED_FETCH : 0;
    if (packer->move->has_sent_chunks && chunk->kinds & CHUNK_IS_SENT) return 0;
    if (!moving && !chunk->lists[SLOTS] && !chunk->lists[WIDE_SLOTS])
        return live && packer->move->movement == MOVE_UPLOAD ? NEED_ZERO : 0;
    /* Data that must stay as it is on the device makes the round trip with its neighbours. */
    return moving == live || packer->move->movement == MOVE_UPLOAD ? NEED_SEND : NEED_FETCH | NEED_SEND;
}

void ferry__packer_start(struct packer *packer, const struct move *move) {
    packer->move = move;
    packer->moving = ferry__moving_runs(move->movement);
    packer->shifts[MAX_SEGMENTS] = -NULL_PLACE;
}

struct transfer ferry__packer_add_segment(struct packer *packer, size_t segment) {
    const uint64_t address = packer->move->translator.segments->all[segment].block.address;
    packer->shifts[segment] = address - make_place(segment, 0);
    packer->segments[segment].packer = packer;
    return (struct transfer){.base = address,
                             .need = packer->move->movement == MOVE_DOWNLOAD ? NEED_FETCH : NEED_SEND,
                             .work = work_on_chunk,
                             .context = &packer->segments[segment]};
}

ferry_status ferry__pack_plan(const struct move *move) {
    const struct plan *plan = move->plan;
    struct packer packer;
    struct transfer transfers[MAX_SEGMENTS];
    ferry__packer_start(&packer, move);
    const bool all_moves = plan->is_dense && !(plan->kinds & LIVE_RUNS & ~packer.moving) && !move->has_sent_chunks;
    for (size_t s = 0; s < plan->segment_count; s++) {
        transfers[s] = ferry__packer_add_segment(&packer, s);
        transfers[s].end = (move->movement == MOVE_UPLOAD ? plan->ends : plan->piece_ends)[s];
        transfers[s].need_of = all_moves ? NULL : chunk_need;
    }
    return ferry__transfer_all(move->scope, transfers, plan->segment_count);
}
