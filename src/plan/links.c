/* Finds the places of the blocks that links lead to. Each leaf of the coverage that a link leads into gets an index of
 * the blocks that start in it, in which a block's position is the number of start bits before its own. */
#include "base/thread_pool.h"
#include "plan/placer.h"

enum { LINKS_AHEAD = 64, PARALLEL_POINTERS = 4096, PARALLEL_INDEXES = 64 };

struct indexed_block {
    uint64_t head; /* [first:48][marks:16] */
    uint64_t tail; /* [place:48][bytes:16] */
};

/* The low bit of the marks is free, and so is the top bit of the bytes. */
static struct indexed_block index_entry(uintptr_t first, size_t bytes, uint64_t place, unsigned flags, unsigned marks) {
    return (struct indexed_block){first << 16 | (marks & ~1u) | (flags & GOES_UP),
                                  place << 16 | min_size(bytes, 0x7fff) | (flags & GOES_DOWN) << 14};
}

/* For 64 granules. */
struct index_word {
    _Atomic uint64_t starts;      /* a bit for each in which a block starts */
    struct indexed_block *blocks; /* those blocks; the leaf's earlier ones lie before them */
};

struct leaf_index {
    struct index_word words[COVERAGE_WORDS];
    struct indexed_block *end;
    atomic_bool is_target; /* then the leaf before has an index too */
};

/* Work on many addresses goes in steps, each of which fetches ahead what the next one reads. */
struct lookup {
    const struct link *link;
    uint64_t *slot;
    const struct index_word *word;
    const struct indexed_block *entry;
};

struct resolver {
    struct walk_order *order;
    struct placer *placers[MAX_THREADS];
    size_t placer_count;
    struct vector pages;
    struct vector indexes;
    atomic_bool locked;
    bool has_ranks; /* the start bits are complete, and were counted */
};

static void fail(struct walk_order *order) { atomic_store_explicit(&order->has_failed, true, memory_order_relaxed); }

ALWAYS_INLINE struct leaf_index *index_of(const struct coverage_region *region, uintptr_t address) {
    _Atomic(struct leaf_index *) *indexes =
        region ? atomic_load_explicit(&region->indexes, memory_order_acquire) : NULL;
    return indexes ? atomic_load_explicit(&indexes[leaf_number(address)], memory_order_acquire) : NULL;
}

/* Returns NULL if nothing near the address is covered. */
static struct leaf_index *add_index(struct resolver *resolver, uintptr_t address) {
    struct coverage_region *region = coverage_region(&resolver->order->coverage, address);
    if (!region || !region->leaves[leaf_number(address)]) return NULL;
    struct arena *arena = &resolver->order->coverage.arena;
    spin_lock(&resolver->locked);
    _Atomic(struct leaf_index *) *indexes = atomic_load(&region->indexes);
    if (!indexes && (indexes = ferry__arena_take(arena, COVERAGE_LEAVES * sizeof *indexes)))
        atomic_store(&region->indexes, memset((void *)indexes, 0, COVERAGE_LEAVES * sizeof *indexes));
    struct leaf_index *index = index_of(region, address), **listed;
    if (!index && indexes && (index = ferry__arena_take(arena, sizeof *index)) &&
        (listed = ferry__vector_add(&resolver->indexes, sizeof(struct leaf_index *), 1)))
        atomic_store(&indexes[leaf_number(address)], *listed = memset(index, 0, sizeof *index));
    spin_unlock(&resolver->locked);
    if (!(index = index_of(region, address))) fail(resolver->order);
    return index;
}

/* Just past the last of a word's blocks that start in an address's granule or before. */
ALWAYS_INLINE struct indexed_block *blocks_up_to(const struct index_word *word, uintptr_t address) {
    const uint64_t starts = atomic_load_explicit(&word->starts, memory_order_relaxed);
    return word->blocks + __builtin_popcountll(starts << (63 - (address >> GRANULE_BITS) % 64));
}

ALWAYS_INLINE const struct long_block *listed_block_before(const struct walk_order *order, uintptr_t address) {
    const struct long_block *block = order->listed_blocks.items;
    for (size_t count = order->listed_blocks.count; count > 1; count -= count / 2)
        block += block[count / 2].where.first <= address ? count / 2 : 0;
    return block;
}

ALWAYS_INLINE struct leaf_index *index_at(const struct coverage *coverage, uintptr_t address) {
    return index_of(coverage_region(coverage, address), address);
}

static uintptr_t leaf_before(uintptr_t address) { return address - min_size(address, (size_t)1 << COVERAGE_LEAF_BITS); }

/* The block may start in the leaf before. */
static NOINLINE void index_target(struct resolver *resolver, uintptr_t target) {
    const struct long_block *listed = listed_block_before(resolver->order, target);
    if (listed && target - listed->where.first < listed->where.bytes) return;
    struct leaf_index *index = add_index(resolver, target);
    add_index(resolver, leaf_before(target));
    if (index) atomic_store_explicit(&index->is_target, true, memory_order_relaxed);
}

static void add_indexes(void *context, size_t number, int worker) {
    struct resolver *resolver = context;
    const struct coverage *coverage = &resolver->order->coverage;
    const struct link_page *page = ((struct link_page **)resolver->pages.items)[number];
    for (const struct link *link = page->links; link < page->end; link++) {
        for (const uint64_t *slot = link->slots, *end = slot + link->count; slot < end; slot++) {
            const struct leaf_index *index = index_at(coverage, slot_target(*slot));
            if (UNLIKELY(!index || !atomic_load_explicit(&index->is_target, memory_order_relaxed)))
                index_target(resolver, slot_target(*slot));
        }
    }
    (void)worker;
}

ALWAYS_INLINE struct index_word *word_at(const struct coverage *coverage, uintptr_t address) {
    struct leaf_index *index = index_at(coverage, address);
    return index ? &index->words[word_number(address)] : NULL;
}

/* At most LINKS_AHEAD blocks, whose entries are ready. */
static void index_some(const struct resolver *resolver, const struct indexed_block *blocks, size_t count) {
    struct index_word *words[LINKS_AHEAD];
    for (size_t i = 0; i < count; i++) {
        words[i] = word_at(&resolver->order->coverage, blocks[i].head >> 16);
        if (resolver->has_ranks)
            __builtin_prefetch(words[i]);
        else
            __builtin_prefetch(words[i], 1);
    }
    for (size_t i = 0; i < count; i++) {
        const uintptr_t first = blocks[i].head >> 16;
        if (words[i] && resolver->has_ranks)
            blocks_up_to(words[i], first)[-1] = blocks[i];
        else if (words[i])
            atomic_fetch_or_explicit(&words[i]->starts, UINT64_C(1) << (first >> GRANULE_BITS) % 64,
                                     memory_order_relaxed);
    }
}

static void index_pieces(const struct resolver *resolver, const struct chunk *chunk) {
    struct indexed_block blocks[LINKS_AHEAD];
    size_t count = 0;
    for (const struct span *span = chunk->lists[PIECES]; span; span = span->next) {
        const struct piece *piece = span_items(span);
        for (const struct piece *end = piece + span->count; piece < end; piece++) {
            blocks[count] = index_entry(run_start(piece->run), run_length(piece->run),
                                        span->key * CHUNK + piece->position, run_flags(piece->run), piece->marks);
            if ((count += piece->marks & 1) < LINKS_AHEAD) continue;
            index_some(resolver, blocks, count);
            count = 0;
        }
    }
    index_some(resolver, blocks, count);
}

/* Runs twice: for the start bits, and then for the entries. The chunks come first, and then the placers. */
static void index_blocks(void *context, size_t number, int worker) {
    const struct resolver *resolver = context;
    const struct plan *plan = resolver->order->plan;
    (void)worker;
    if (number < plan->chunk_count) {
        index_pieces(resolver, numbered_chunk(plan, number));
        return;
    }
    const struct vector *long_blocks = &resolver->placers[number - plan->chunk_count]->long_blocks;
    const struct long_block *block = long_blocks->items;
    for (size_t i = 0; i < long_blocks->count; i++, block++) {
        const struct indexed_block entry =
            index_entry(block->where.first, block->where.bytes, block->where.place, block->flags, block->marks);
        index_some(resolver, &entry, block->total_bytes <= LONGEST_COVERED);
    }
}

/* An entry of zeros comes first, which fits no link. */
static void count_starts(void *context, size_t number, int worker) {
    const struct resolver *resolver = context;
    struct leaf_index *index = ((struct leaf_index **)resolver->indexes.items)[number];
    size_t count = 1;
    for (size_t w = 0; w < COVERAGE_WORDS; w++) count += (size_t)__builtin_popcountll(index->words[w].starts);
    struct indexed_block *next = ferry__arena_take(&resolver->order->coverage.arena, count * sizeof *next);
    if (!next) {
        fail(resolver->order);
        return;
    }
    *next++ = (struct indexed_block){0};
    for (struct index_word *word = index->words; word < index->words + COVERAGE_WORDS; word++) {
        word->blocks = next;
        next += __builtin_popcountll(word->starts);
    }
    index->end = next;
    (void)worker;
}

/* A reference has no flags. Other links may not add a direction, and described ones must meet described elements. */
ALWAYS_INLINE bool fits(const struct link *link, const struct long_block *block, uintptr_t target,
                        const struct type_table *types) {
    const size_t offset = target - block->where.first;
    if (offset > block->where.bytes || link->bytes > block->where.bytes - offset) return false;
    if (link->flags & DIRECTION_MASK & ~block->flags) return false;
    if (link->marks >> 3 == 0)
        return (link->marks >> 1 & 3) != CONTENT_STRING || (block->marks >> 1 & 3) == CONTENT_STRING ||
               block->flags & GOES_DOWN;
    return link->marks >> 3 == block->marks >> 3 && (offset == 0 || offset % types->types[link->marks >> 5]->size == 0);
}

static NOINLINE void resolve_inside(struct walk_order *order, const struct lookup *lookup) {
    const uintptr_t target = slot_target(*lookup->slot);
    struct indexed_block entry = lookup->entry ? *lookup->entry : (struct indexed_block){0};
    const struct leaf_index *before = entry.head ? NULL : index_at(&order->coverage, leaf_before(target));
    if (before) entry = before->end[-1];
    const struct long_block indexed = {{entry.head >> 16, entry.tail & 0x7fff, entry.tail >> 16},
                                       .flags = (unsigned)((entry.head & GOES_UP) | (entry.tail >> 14 & GOES_DOWN)),
                                       .marks = (uint16_t)entry.head};
    const struct long_block *block = &indexed;
    if (!entry.head || !fits(lookup->link, block, target, order->types)) {
        block = listed_block_before(order, target);
        if (!block || !fits(lookup->link, block, target, order->types)) {
            fail(order);
            return;
        }
    }
    *lookup->slot = (block->where.place + (target - block->where.first)) << 16 | (uint16_t)*lookup->slot;
}

/* Most links say of a block just what its first pointer said. */
ALWAYS_INLINE void resolve(struct walk_order *order, const struct lookup *lookup) {
    const struct link *link = lookup->link;
    const uint64_t slot = *lookup->slot;
    const struct indexed_block wanted = index_entry(slot_target(slot), link->bytes, 0, link->flags, link->marks);
    if (LIKELY(lookup->entry && lookup->entry->head == wanted.head && (uint16_t)lookup->entry->tail == wanted.tail &&
               link->bytes < 0x7fff))
        *lookup->slot = (lookup->entry->tail & ~UINT64_C(0xffff)) | (uint16_t)slot;
    else
        resolve_inside(order, lookup);
}

static void resolve_some(struct walk_order *order, struct lookup *lookups, size_t count) {
    for (struct lookup *lookup = lookups; lookup < lookups + count; lookup++) {
        lookup->entry = lookup->word ? blocks_up_to(lookup->word, slot_target(*lookup->slot)) - 1 : NULL;
        __builtin_prefetch(lookup->entry);
    }
    for (const struct lookup *lookup = lookups; lookup < lookups + count; lookup++) resolve(order, lookup);
}

static void resolve_page(void *context, size_t number, int worker) {
    const struct resolver *resolver = context;
    struct walk_order *order = resolver->order;
    const struct link_page *page = ((struct link_page **)resolver->pages.items)[number];
    struct lookup lookups[LINKS_AHEAD];
    size_t count = 0;
    for (const struct link *link = page->links; link < page->end; link++) {
        for (uint64_t *slot = link->slots, *end = slot + link->count; slot < end; slot++) {
            lookups[count] = (struct lookup){link, slot, word_at(&order->coverage, slot_target(*slot)), NULL};
            __builtin_prefetch(lookups[count].word);
            if (++count < LINKS_AHEAD) continue;
            resolve_some(order, lookups, count);
            count = 0;
        }
    }
    resolve_some(order, lookups, count);
    (void)worker;
}

static void run_step(struct resolver *resolver, bool is_parallel, size_t count,
                     void (*step)(void *context, size_t index, int worker)) {
    if (count && !resolver->order->has_failed)
        ferry__thread_pool_for(is_parallel ? resolver->order->graph->threads : 1, count, step, resolver);
}

bool ferry__resolve_links(struct walk_order *order) {
    struct resolver resolver = {.order = order};
    size_t pointers = 0;
    for (struct placer **placer = order->placers; placer < order->placers + MAX_THREADS; placer++) {
        if (!*placer) continue;
        resolver.placers[resolver.placer_count++] = *placer;
        pointers += (*placer)->writer.pointers;
        for (struct link_page *page = (*placer)->links; page; page = page->next) {
            struct link_page **listed = ferry__vector_add(&resolver.pages, sizeof(struct link_page *), 1);
            if (listed)
                *listed = page;
            else
                fail(order);
        }
    }
    const bool is_large = pointers > PARALLEL_POINTERS;
    run_step(&resolver, is_large, resolver.pages.count, add_indexes);
    if (resolver.indexes.count) {
        run_step(&resolver, is_large, order->plan->chunk_count + resolver.placer_count, index_blocks);
        run_step(&resolver, resolver.indexes.count > PARALLEL_INDEXES, resolver.indexes.count, count_starts);
        resolver.has_ranks = true;
        run_step(&resolver, is_large, order->plan->chunk_count + resolver.placer_count, index_blocks);
    }
    run_step(&resolver, is_large, resolver.pages.count, resolve_page);
    ferry__vector_free(&resolver.pages);
    ferry__vector_free(&resolver.indexes);
    return !order->has_failed;
}
