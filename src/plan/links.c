/* Finds the places of the blocks that links lead to. Each leaf of the coverage that a link leads into gets an index of
 * the blocks that start in it, in which a block's position is the number of start bits before its own.
 *
 * Work on many addresses goes in steps, each of which fetches ahead what the next one reads. */
#include "base/thread_pool.h"
#include "plan/placer.h"

enum {
    LINKS_AHEAD = 64,
    PARALLEL_POINTERS = 4096,
    PARALLEL_INDEXES = 64,
    LINKS_FOR_ALL_LEAVES = 8 /* with so many for each leaf, it does not pay to find out where they lead */
};

struct __attribute__((packed, aligned(4))) indexed_block {
    uint64_t place; /* [place:48][the first byte's offset in its leaf:16] */
    uint32_t key;
};

/* A key is [bytes:15][direction:2][marks without their last bit:15]. That of a reference is 0. */
enum { LARGEST_KEYED = 0x7fff };

ALWAYS_INLINE uint32_t make_key(size_t bytes, unsigned flags, unsigned marks) {
    return (uint32_t)min_size(bytes, LARGEST_KEYED) << 17 | (flags & DIRECTION_MASK) << 15 | marks >> 1;
}

/* For 64 granules. */
struct index_word {
    _Atomic uint64_t starts;      /* a bit for each in which a block starts */
    struct indexed_block *blocks; /* the one before those blocks; the leaf's earlier ones lie before it */
};

struct leaf_index {
    struct index_word words[COVERAGE_WORDS];
};

struct resolver {
    struct walk_order *order;
    struct placer *placers[MAX_THREADS];
    size_t placer_count;
    struct vector pages;
    struct vector indexes;
    struct arena_cursor cursors[MAX_THREADS];
    bool needs_plain_blocks; /* otherwise all links lead to objects */
    bool has_ranks;          /* the start bits are complete, and were counted */
};

/* While links are looked through, these stand for the indexes that they will need. */
static struct leaf_index for_target, for_next_leaf;

static void fail(struct walk_order *order) { atomic_store_explicit(&order->has_failed, true, memory_order_relaxed); }

ALWAYS_INLINE _Atomic(struct leaf_index *) *index_slot(const struct coverage *coverage, uintptr_t address) {
    const struct coverage_region *region = coverage_region(coverage, address);
    return LIKELY(region) ? &region->indexes[leaf_number(address)] : NULL;
}

ALWAYS_INLINE struct index_word *word_at(const struct coverage *coverage, uintptr_t address) {
    _Atomic(struct leaf_index *) *slot = index_slot(coverage, address);
    struct leaf_index *index = slot ? atomic_load_explicit(slot, memory_order_relaxed) : NULL;
    return LIKELY(index) ? &index->words[word_number(address)] : NULL;
}

/* The last of the leaf's blocks that starts in an address's granule or before. */
ALWAYS_INLINE struct indexed_block *block_before(const struct index_word *word, uintptr_t address) {
    const uint64_t starts = atomic_load_explicit(&word->starts, memory_order_relaxed);
    return word->blocks + __builtin_popcountll(starts << ~(address >> GRANULE_BITS) % 64);
}

static const struct long_block *listed_block_before(const struct walk_order *order, uintptr_t address) {
    const struct long_block *block = order->listed_blocks.items;
    for (size_t count = order->listed_blocks.count; count > 1; count -= count / 2)
        block += block[count / 2].where.first <= address ? count / 2 : 0;
    return block;
}

static uintptr_t leaf_start(uintptr_t address) { return address >> COVERAGE_LEAF_BITS << COVERAGE_LEAF_BITS; }

/* The block may start in the leaf before. */
static NOINLINE void mark_target(const struct walk_order *order, uintptr_t target) {
    const struct long_block *listed = listed_block_before(order, target);
    if (listed && target - listed->where.first < listed->where.bytes) return;
    _Atomic(struct leaf_index *) *own = index_slot(&order->coverage, target),
                                 *before = index_slot(&order->coverage, leaf_start(target) - 1);
    if (own) atomic_store_explicit(own, &for_target, memory_order_relaxed);
    if (before && !atomic_load_explicit(before, memory_order_relaxed))
        atomic_store_explicit(before, &for_next_leaf, memory_order_relaxed);
}

static void mark_targets(void *context, size_t number, int worker) {
    const struct resolver *resolver = context;
    const struct link_page *page = ((struct link_page **)resolver->pages.items)[number];
    for (const struct link *link = page->links; link < page->end; link++) {
        for (const uint64_t *slot = link->slots, *end = slot + link->count; slot < end; slot++) {
            _Atomic(struct leaf_index *) *index = index_slot(&resolver->order->coverage, slot_target(*slot));
            if (UNLIKELY(!index || atomic_load_explicit(index, memory_order_relaxed) != &for_target))
                mark_target(resolver->order, slot_target(*slot));
        }
    }
    (void)worker;
}

static bool add_index_slots(struct coverage *coverage) {
    for (size_t i = 0; i < COVERAGE_REGIONS; i++) {
        struct coverage_region *region = coverage->regions[i];
        if (!region) continue;
        region->indexes = ferry__arena_take(&coverage->arena, COVERAGE_LEAVES * sizeof *region->indexes);
        if (!region->indexes) return false;
        memset((void *)region->indexes, 0, COVERAGE_LEAVES * sizeof *region->indexes);
    }
    return true;
}

/* The indexes are not cleared yet. */
static bool add_indexes(struct resolver *resolver, bool for_all_leaves) {
    struct coverage *coverage = &resolver->order->coverage;
    for (size_t i = 0; i < COVERAGE_REGIONS; i++) {
        struct coverage_region *region = coverage->regions[i];
        for (size_t leaf = 0; region && leaf < COVERAGE_LEAVES; leaf++) {
            if (!for_all_leaves && !region->indexes[leaf]) continue;
            struct leaf_index *index = NULL, **listed;
            if (region->leaves[leaf]) {
                index = ferry__arena_take(&coverage->arena, sizeof *index);
                if (!index || !(listed = ferry__vector_add(&resolver->indexes, sizeof(struct leaf_index *), 1)))
                    return false;
                *listed = index;
            }
            atomic_store_explicit(&region->indexes[leaf], index, memory_order_relaxed);
        }
    }
    return true;
}

static struct leaf_index *numbered_index(const struct resolver *resolver, size_t number) {
    return ((struct leaf_index **)resolver->indexes.items)[number];
}

static void clear_index(void *context, size_t number, int worker) {
    memset(numbered_index(context, number), 0, sizeof(struct leaf_index));
    (void)worker;
}

ALWAYS_INLINE void index_block(const struct resolver *resolver, struct index_word *word, struct placed block,
                               uint32_t key) {
    if (resolver->has_ranks)
        *block_before(word, block.first) = (struct indexed_block){block.place << 16 | (uint16_t)block.first, key};
    else
        atomic_fetch_or_explicit(&word->starts, UINT64_C(1) << (block.first >> GRANULE_BITS) % 64,
                                 memory_order_relaxed);
}

static void index_span(const struct resolver *resolver, const struct span *span) {
    const struct piece *piece = span_items(span), *const end = piece + span->count, *pieces[LINKS_AHEAD];
    struct index_word *words[LINKS_AHEAD];
    const unsigned least_marks = resolver->needs_plain_blocks ? 1 : piece_marks(1, CONTENT_ANY);
    while (piece < end) {
        size_t count = 0;
        for (; piece < end && count < LINKS_AHEAD; piece++) {
            pieces[count] = piece;
            count += piece->marks & (piece->marks >= least_marks);
        }
        for (size_t i = 0; i < count; i++) {
            words[i] = word_at(&resolver->order->coverage, run_start(pieces[i]->run));
            if (resolver->has_ranks)
                __builtin_prefetch(words[i]);
            else
                __builtin_prefetch(words[i], 1);
        }
        for (size_t i = 0; i < count; i++)
            if (words[i])
                index_block(resolver, words[i], block_of(span, pieces[i]),
                            make_key(run_length(pieces[i]->run), run_flags(pieces[i]->run), pieces[i]->marks));
    }
}

/* Runs twice: for the start bits, and then for the entries. The chunks come first, and then the placers. */
static void index_blocks(void *context, size_t number, int worker) {
    const struct resolver *resolver = context;
    const struct plan *plan = resolver->order->plan;
    (void)worker;
    if (number < plan->chunk_count) {
        for (const struct span *span = numbered_chunk(plan, number)->lists[PIECES]; span; span = span->next)
            index_span(resolver, span);
        return;
    }
    const struct vector *long_blocks = &resolver->placers[number - plan->chunk_count]->long_blocks;
    const struct long_block *block = long_blocks->items;
    for (size_t i = 0; i < long_blocks->count; i++, block++) {
        struct index_word *word = word_at(&resolver->order->coverage, block->where.first);
        if (word && !block->is_one_piece && block->total_bytes <= LONGEST_COVERED)
            index_block(resolver, word, block->where, make_key(block->where.bytes, block->flags, block->marks));
    }
}

/* An entry of zeros comes first. */
static void count_starts(void *context, size_t number, int worker) {
    struct resolver *resolver = context;
    struct leaf_index *index = numbered_index(resolver, number);
    struct walk_order *order = resolver->order;
    size_t count = 1;
    for (size_t w = 0; w < COVERAGE_WORDS; w++) count += (size_t)__builtin_popcountll(index->words[w].starts);
    struct indexed_block *last =
        ferry__arena_cursor_take(&resolver->cursors[worker], &order->coverage.arena, count * sizeof *last);
    if (!last) {
        fail(order);
        return;
    }
    *last = (struct indexed_block){0};
    for (struct index_word *word = index->words; word < index->words + COVERAGE_WORDS; word++) {
        word->blocks = last;
        last += __builtin_popcountll(word->starts);
    }
}

/* A reference has no flags. Other links may not add a direction, and described ones must meet described elements. */
static bool fits(const struct link *link, const struct long_block *block, uintptr_t target,
                 const struct type_table *types) {
    const size_t offset = target - block->where.first;
    if (offset > block->where.bytes || link->bytes > block->where.bytes - offset) return false;
    if (link->flags & DIRECTION_MASK & ~block->flags) return false;
    if (link->marks >> 3 == 0)
        return (link->marks >> 1 & 3) != CONTENT_STRING || (block->marks >> 1 & 3) == CONTENT_STRING ||
               block->flags & GOES_DOWN;
    return link->marks >> 3 == block->marks >> 3 && (offset == 0 || offset % types->types[link->marks >> 5]->size == 0);
}

/* False if no block starts in the address's leaf, up to its granule. */
static bool find_indexed(const struct coverage *coverage, uintptr_t address, struct long_block *block) {
    const struct index_word *word = word_at(coverage, address);
    const struct indexed_block *entry = word ? block_before(word, address) : NULL;
    if (!entry || entry == word[-(ptrdiff_t)word_number(address)].blocks) return false;
    *block = (struct long_block){{leaf_start(address) + (uint16_t)entry->place, entry->key >> 17, entry->place >> 16},
                                 .flags = entry->key >> 15 & DIRECTION_MASK,
                                 .marks = (uint16_t)(entry->key << 1)};
    return true;
}

static NOINLINE void resolve_inside(struct walk_order *order, const struct link *link, uint64_t *slot) {
    const uintptr_t target = slot_target(*slot);
    struct long_block indexed;
    const struct long_block *block = &indexed;
    if (!(find_indexed(&order->coverage, target, &indexed) ||
          find_indexed(&order->coverage, leaf_start(target) - 1, &indexed)) ||
        !fits(link, block, target, order->types)) {
        block = listed_block_before(order, target);
        if (!block || !fits(link, block, target, order->types)) {
            fail(order);
            return;
        }
    }
    *slot = (block->where.place + (target - block->where.first)) << 16 | (uint16_t)*slot;
}

struct lookup {
    uint64_t *slot;
    const void *found; /* first the index's word, and then its entry */
    const struct link *link;
    uint32_t key;
};

/* Most links say of a block just what its first pointer said, or are references to its start. */
static void resolve_some(struct walk_order *order, struct lookup *lookups, const struct lookup *end) {
    for (struct lookup *lookup = lookups; lookup < end; lookup++)
        __builtin_prefetch(lookup->found = block_before(lookup->found, slot_target(*lookup->slot)));
    for (const struct lookup *lookup = lookups; lookup < end; lookup++) {
        const struct indexed_block *entry = lookup->found;
        const uint64_t slot = *lookup->slot;
        if (LIKELY((uint16_t)entry->place == (uint16_t)slot_target(slot) && entry->key &&
                   (entry->key == lookup->key || !lookup->key)))
            *lookup->slot = (entry->place & ~UINT64_C(0xffff)) | (uint16_t)slot;
        else
            resolve_inside(order, lookup->link, lookup->slot);
    }
}

static void resolve_page(void *context, size_t number, int worker) {
    const struct resolver *resolver = context;
    struct walk_order *order = resolver->order;
    const struct link_page *page = ((struct link_page **)resolver->pages.items)[number];
    struct lookup lookups[LINKS_AHEAD + UINT8_MAX], *next = lookups;
    for (const struct link *link = page->links; link < page->end; link++) {
        const uint32_t key = make_key(link->bytes, link->flags, link->marks);
        if (link + LINKS_AHEAD / 4 < page->end) __builtin_prefetch(link[LINKS_AHEAD / 4].slots, 1);
        for (uint64_t *slot = link->slots, *end = slot + link->count; slot < end; slot++) {
            const struct index_word *word = word_at(&order->coverage, slot_target(*slot));
            __builtin_prefetch(word);
            if (LIKELY(word && link->bytes < LARGEST_KEYED))
                *next++ = (struct lookup){slot, word, link, key};
            else
                resolve_inside(order, link, slot);
        }
        if (next < lookups + LINKS_AHEAD) continue;
        resolve_some(order, lookups, next);
        next = lookups;
    }
    resolve_some(order, lookups, next);
    (void)worker;
}

static void run_step(struct resolver *resolver, bool is_parallel, size_t count,
                     void (*step)(void *context, size_t index, int worker)) {
    if (count && !resolver->order->has_failed)
        ferry__thread_pool_for(is_parallel ? resolver->order->graph->threads : 1, count, step, resolver);
}

static void resolve_pages(struct resolver *resolver, size_t links) {
    struct walk_order *order = resolver->order;
    const bool is_large = order->plan->pointers > PARALLEL_POINTERS;
    const bool for_all_leaves = links > LINKS_FOR_ALL_LEAVES * order->coverage.leaf_count;
    if (!add_index_slots(&order->coverage)) fail(order);
    run_step(resolver, is_large, for_all_leaves ? 0 : resolver->pages.count, mark_targets);
    if (order->has_failed || !add_indexes(resolver, for_all_leaves)) fail(order);
    const size_t indexes = resolver->indexes.count,
                 sources = indexes ? order->plan->chunk_count + resolver->placer_count : 0;
    run_step(resolver, indexes > PARALLEL_INDEXES, indexes, clear_index);
    run_step(resolver, is_large, sources, index_blocks);
    run_step(resolver, indexes > PARALLEL_INDEXES, indexes, count_starts);
    resolver->has_ranks = true;
    run_step(resolver, is_large, sources, index_blocks);
    run_step(resolver, is_large, resolver->pages.count, resolve_page);
}

bool ferry__resolve_links(struct walk_order *order) {
    struct resolver resolver = {.order = order};
    size_t links = 0;
    for (struct placer **placer = order->placers; placer < order->placers + MAX_THREADS; placer++) {
        if (!*placer) continue;
        resolver.placers[resolver.placer_count++] = *placer;
        resolver.needs_plain_blocks |= (*placer)->has_plain_links;
        for (struct link_page *page = (*placer)->links; page; page = page->next) {
            struct link_page **listed = ferry__vector_add(&resolver.pages, sizeof(struct link_page *), 1);
            if (listed)
                *listed = page;
            else
                fail(order);
            links += (size_t)(page->end - page->links);
        }
    }
    if (links) resolve_pages(&resolver, links);
    ferry__vector_free(&resolver.pages);
    ferry__vector_free(&resolver.indexes);
    return !order->has_failed;
}
