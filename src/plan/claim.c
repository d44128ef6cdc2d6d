/* Claims blocks in the coverage. Most get their place first, and are claimed in batches. One that then turns out to be
 * shared is withdrawn: its slots become links, and its place stays unused. To keep that rare, blocks are looked up
 * before they are placed for a while after each link, and claimed one by one for a while after each withdrawal.
 *
 * Blocks that malloc gave out in a row have at most one free granule between them. Such a stretch is claimed as a
 * whole, with one atomic operation for each word:
 *
 *     granules    A A A B B . C C C . . . . . . D D
 *     stretches   [---------------]             [-]
 *
 * If that fails, its blocks are claimed one by one. */
#include "plan/placer.h"

/* Blocks that are spread more thinly cost less to sort than to cover. */
#define FREE_COVERAGE (8 * MIB)
enum {
    CLAIMED_TOGETHER = 128,
    SEQUENTIAL_BLOCKS = 4 /* in a stretch, on average */,
    CAREFUL_BYTES_EACH = 16 /* for each byte that stays unused */
};

/* `last` is the address just past its last block. */
struct stretch {
    _Atomic uint64_t *word;
    struct piece *pieces;
    uintptr_t first, last;
};

static NOINLINE _Atomic uint64_t *add_word(struct placer *placer, uintptr_t address) {
    struct walk_order *order = placer->order;
    const struct plan_writer *writer = &placer->writer;
    const size_t threads = placer->walker->walk->others ? (size_t)order->graph->threads : 1;
    const size_t budget = FREE_COVERAGE + threads * (writer->pointers * 8 + writer->bytes / 8);
    struct coverage_leaf *leaf = ferry__coverage_add_leaf(&order->coverage, &placer->cursor, address, budget);
    if (!leaf) give_way(placer);
    return leaf ? &leaf->words[word_number(address)] : &placer->unused_word;
}

ALWAYS_INLINE _Atomic uint64_t *word_at(struct placer *placer, const struct coverage *coverage, uintptr_t address) {
    struct coverage_leaf *leaf = coverage_leaf(coverage, address);
    return LIKELY(leaf) ? &leaf->words[word_number(address)] : add_word(placer, address);
}

/* Covers a word at a time, and returns the address at which one failed. If none did, that is above `last`. */
static uintptr_t cover(struct placer *placer, uintptr_t first, uintptr_t last) {
    while (first <= last && try_to_cover(word_at(placer, &placer->order->coverage, first), granule_mask(first, last),
                                         placer->walker->walk->parallel))
        first = round_up(first + 1, (size_t)1 << COVERAGE_WORD_BITS);
    return first;
}

/* The first word decides which thread gets the block. One that is covered only in part touches or overlaps another. */
ALWAYS_INLINE bool claim_covered(struct placer *placer, uintptr_t first, uintptr_t last) {
    _Atomic uint64_t *word = word_at(placer, &placer->order->coverage, first);
    const uint64_t mask = granule_mask(first, last);
    if (UNLIKELY(!try_to_cover(word, mask, placer->walker->walk->parallel))) {
        if (mask & ~atomic_load_explicit(word, memory_order_relaxed)) give_way(placer);
        return false;
    }
    if (UNLIKELY((first ^ last) >> COVERAGE_WORD_BITS) &&
        cover(placer, round_up(first + 1, (size_t)1 << COVERAGE_WORD_BITS), last) <= last)
        give_way(placer);
    return true;
}

static void count_taken(void *context, uintptr_t from, uintptr_t to) { *(size_t *)context += to - from; }

bool ferry__claim_block(struct placer *placer, uintptr_t first, size_t bytes) {
    if (bytes <= LONGEST_COVERED) return claim_covered(placer, first, first + bytes);
    size_t taken = 0;
    if (bytes >= (size_t)1 << (OFFSET_BITS - 2)) give_way(placer);
    ferry__claim_range(&placer->walker->claimer, &(struct range){{UINT64_MAX}, first, first + bytes + 1}, count_taken,
                       &taken);
    if (taken && taken != bytes + 1) give_way(placer);
    return taken && !has_stopped(placer->walker->walk);
}

static void link_slots(struct placer *placer, enum holder holder, struct placed block, const struct piece *piece) {
    const struct span_stream *stream = &placer->writer.slots[holder];
    for (uint64_t *slot = placer->new_slots[holder]; slot != (uint64_t *)stream->next; slot++) {
        const size_t offset = slot_target(*slot) - block.place;
        if ((uint64_t)stream->key * CHUNK + slot_position(*slot) - block.place < block.bytes) give_way(placer);
        if (*slot & SLOT_IS_LINK || offset > block.bytes) continue;
        *slot = (block.first + offset) << 16 | (uint16_t)*slot | SLOT_IS_LINK;
        if (*slot & 1)
            ferry__add_links(placer, stream, slot, 1, 0, 0, 0);
        else
            ferry__add_links(placer, stream, slot, 1, block.bytes, run_flags(piece->run), piece->marks & ~1u);
    }
}

/* Only the map can share a table, or a block with spare capacity. A withdrawn piece has a run of 0. */
static NOINLINE void withdraw(struct placer *placer, struct piece *piece, uintptr_t last) {
    struct plan_writer *writer = &placer->writer;
    const struct placed block = block_of(writer->pieces.open, piece);
    if (last != run_end(piece->run) || (placer->table.bytes && block.place == placer->table.place)) give_way(placer);
    if (has_stopped(placer->walker->walk)) return;
    link_slots(placer, IN_OBJECT, block, piece);
    link_slots(placer, IN_TABLE, block, piece);
    writer->bytes -= block.bytes;
    placer->careful_until = max_size(placer->careful_until, writer->bytes) + CAREFUL_BYTES_EACH * block.bytes;
    placer->last.first = 0;
    placer->has_withdrawn = true;
    memset(placer->found_new, 0, sizeof placer->found_new);
    piece->run = 0;
}

/* A piece that is not the start of a block is the spare capacity of the one before. */
static NOINLINE void claim_stretch(struct placer *placer, const struct stretch *stretch) {
    const uintptr_t reached = cover(placer, stretch->first, stretch->last);
    for (struct piece *piece = stretch->pieces, *next; reached <= stretch->last && piece < stretch[1].pieces;
         piece = next) {
        next = piece + 1 < stretch[1].pieces && !(piece[1].marks & 1) ? piece + 2 : piece + 1;
        const uintptr_t first = run_start(piece->run), last = run_end(next[-1].run);
        if (last < reached) continue;
        if (first < reached) {
            if (cover(placer, reached, last) <= last) give_way(placer);
        } else if (!claim_covered(placer, first, last)) {
            withdraw(placer, piece, last);
        }
    }
}

/* Adds the pieces' flags to their span's, and returns all their marks together. */
static NOINLINE unsigned claim_batch(struct placer *placer, struct piece *piece, struct piece *end) {
    struct stretch stretches[CLAIMED_TOGETHER + 3], *latest = stretches;
    const struct coverage *coverage = &placer->order->coverage;
    uintptr_t last = ADDRESS_LIMIT;
    unsigned kinds = 0, marks = 0;
    for (; piece < end; piece++) {
        const uint64_t run = piece->run;
        const uintptr_t first = run_start(run);
        kinds |= runs_with(run_flags(run));
        marks |= piece->marks;
        if ((first >> GRANULE_BITS) - (last >> GRANULE_BITS) - 1 > 1 && piece->marks & 1) {
            latest++->last = last;
            latest->word = word_at(placer, coverage, first);
            latest->pieces = piece;
            latest->first = first;
            __builtin_prefetch((const void *)latest->word, 1);
        }
        last = run_end(run);
    }
    placer->writer.pieces.kinds |= kinds;
    latest->last = last;
    latest[1].pieces = end;
    placer->is_sequential = end - stretches[1].pieces > SEQUENTIAL_BLOCKS * (latest - stretches);
    const bool is_parallel = placer->walker->walk->parallel;
    for (const struct stretch *stretch = stretches + 1; stretch <= latest; stretch++)
        if (UNLIKELY((stretch->first ^ stretch->last) >> COVERAGE_WORD_BITS) ||
            UNLIKELY(!try_to_cover(stretch->word, mask_in_word(stretch->first, stretch->last), is_parallel)))
            claim_stretch(placer, stretch);
    return marks;
}

static NOINLINE struct piece *remove_withdrawn(struct placer *placer, struct piece *piece, const struct piece *end) {
    struct piece *kept = piece;
    for (; piece < end; piece++)
        if (piece->run) *kept++ = *piece;
    placer->has_withdrawn = false;
    placer->after_last = kept;
    placer->writer.pieces.next = (char *)kept;
    return kept;
}

/* Marks that are taken together can look like a string's when they are not. */
static NOINLINE void note_strings(struct span_stream *stream, const struct piece *piece, const struct piece *end) {
    while (piece < end && piece_content(piece) != CONTENT_STRING) piece++;
    if (piece < end) stream->kinds |= WATCHED_RUNS;
}

static NOINLINE struct pieces claim_many(struct placer *placer, struct piece *first, struct piece *end) {
    struct span_stream *stream = &placer->writer.pieces;
    struct piece all = {0};
    for (struct piece *batch = first, *next; batch < end; batch = next) {
        next = batch + min_size((size_t)(end - batch), CLAIMED_TOGETHER);
        next += next < end && !(next->marks & 1);
        all.marks |= (uint16_t)claim_batch(placer, batch, next);
    }
    if (UNLIKELY(placer->has_withdrawn)) end = remove_withdrawn(placer, first, end);
    if (piece_content(&all) == CONTENT_STRING && !(stream->kinds & WATCHED_RUNS)) note_strings(stream, first, end);
    if (!piece_kind(&all)) return (struct pieces){0};
    while (first < end && !piece_kind(first)) first++;
    while (first < end && !piece_kind(end - 1)) end--;
    return (struct pieces){first, end};
}

/* In a list, the next node's cache miss can pass during this work. */
ALWAYS_INLINE struct pieces claim_one(struct placer *placer, struct piece *piece) {
    __builtin_prefetch((const void *)run_start(piece->run));
    placer->writer.pieces.kinds |= piece_kinds(run_flags(piece->run), piece->marks);
    if (LIKELY(claim_covered(placer, run_start(piece->run), run_end(piece->run))))
        return (struct pieces){piece, piece + (piece_kind(piece) != 0)};
    withdraw(placer, piece, run_end(piece->run));
    remove_withdrawn(placer, piece, piece + 1);
    return (struct pieces){0};
}

struct pieces ferry__claim_pieces(struct placer *placer) {
    struct piece *first = placer->unclaimed, *end = (struct piece *)placer->writer.pieces.next;
    const struct walk *walk = placer->walker->walk;
    struct pieces objects = {0};
    if (UNLIKELY(placer->walker->alignment > MIN_ALIGNMENT)) give_way(placer);
    if (first != end && !has_stopped(walk))
        objects = first + 1 == end ? claim_one(placer, first) : claim_many(placer, first, end);
    note_settled(placer);
    return has_stopped(walk) ? (struct pieces){0} : objects;
}

void ferry__settle(struct walker *walker) {
    const struct pieces objects = ferry__claim_pieces(walker->placer);
    if (objects.first != objects.end) ferry__push_pieces(walker->placer, objects.first, objects.end);
}
