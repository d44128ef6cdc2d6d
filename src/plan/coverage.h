/* Which host addresses the blocks of a walk cover. It ends cycles, finds shared blocks, and proves that no two blocks
 * touch. A bit stands for a granule of 16 bytes. A block covers the address just past it too, so two that touch have a
 * granule in common. */
#ifndef FERRY_COVERAGE_H
#define FERRY_COVERAGE_H

#include "base/arena.h"

enum {
    GRANULE_BITS = 4,
    COVERAGE_WORD_BITS = 10,
    COVERAGE_LEAF_BITS = 16,
    COVERAGE_REGION_BITS = 26,
    COVERAGE_WORDS = 1 << (COVERAGE_LEAF_BITS - COVERAGE_WORD_BITS),
    COVERAGE_LEAVES = 1 << (COVERAGE_REGION_BITS - COVERAGE_LEAF_BITS),
    COVERAGE_REGIONS = 512
};

/* Longer blocks are kept in a list instead. */
#define LONGEST_COVERED (32 * KIB)

struct coverage_leaf {
    _Atomic uint64_t words[COVERAGE_WORDS];
};

struct coverage_region {
    uintptr_t key;
    _Atomic(struct coverage_leaf *) leaves[COVERAGE_LEAVES];
    _Atomic(struct leaf_index *) *indexes; /* the same, where a link leads; see links.c */
};

/* Zeros cover nothing. */
struct coverage {
    _Atomic(struct coverage_region *) regions[COVERAGE_REGIONS];
    struct arena arena;
    atomic_size_t leaf_count;
};

static inline size_t leaf_number(uintptr_t address) { return (address >> COVERAGE_LEAF_BITS) % COVERAGE_LEAVES; }
static inline size_t word_number(uintptr_t address) { return (address >> COVERAGE_WORD_BITS) % COVERAGE_WORDS; }

struct coverage_region *ferry__coverage_search(const struct coverage *coverage, uintptr_t address);

ALWAYS_INLINE struct coverage_region *coverage_region(const struct coverage *coverage, uintptr_t address) {
    const uintptr_t key = address >> COVERAGE_REGION_BITS;
    struct coverage_region *region =
        atomic_load_explicit(&coverage->regions[key % COVERAGE_REGIONS], memory_order_acquire);
    return LIKELY(region && region->key == key) ? region : ferry__coverage_search(coverage, address);
}

/* NULL if nothing near the address is covered. */
ALWAYS_INLINE struct coverage_leaf *coverage_leaf(const struct coverage *coverage, uintptr_t address) {
    struct coverage_region *region = coverage_region(coverage, address);
    return LIKELY(region) ? atomic_load_explicit(&region->leaves[leaf_number(address)], memory_order_acquire) : NULL;
}

ALWAYS_INLINE bool is_covered(const struct coverage *coverage, uintptr_t address) {
    const struct coverage_leaf *leaf = coverage_leaf(coverage, address);
    return LIKELY(leaf) && atomic_load_explicit(&leaf->words[word_number(address)], memory_order_relaxed) >>
                                   (address >> GRANULE_BITS) % 64 &
                               1;
}

/* NULL if memory ran out, or the leaves would take more than `budget` bytes. */
struct coverage_leaf *ferry__coverage_add_leaf(struct coverage *coverage, struct arena_cursor *cursor,
                                               uintptr_t address, size_t budget);

/* The granules from `first` to `last` that lie in the word of `first`. */
ALWAYS_INLINE uint64_t granule_mask(uintptr_t first, uintptr_t last) {
    const size_t count = min_size((last >> GRANULE_BITS) - (first >> GRANULE_BITS), 63);
    return ((UINT64_C(2) << count) - 1) << (first >> GRANULE_BITS) % 64;
}

/* The same if both lie in that word. */
ALWAYS_INLINE uint64_t mask_in_word(uintptr_t first, uintptr_t last) {
    return (UINT64_C(2) << (last >> GRANULE_BITS) % 64) - (UINT64_C(1) << (first >> GRANULE_BITS) % 64);
}

/* Sets the bits unless one of them is set. */
ALWAYS_INLINE bool try_to_cover(_Atomic uint64_t *word, uint64_t mask, bool is_shared) {
    uint64_t before = atomic_load_explicit(word, memory_order_relaxed);
    do {
        if (before & mask) return false;
        if (!is_shared) atomic_store_explicit(word, before | mask, memory_order_relaxed);
    } while (is_shared && !atomic_compare_exchange_weak_explicit(word, &before, before | mask, memory_order_relaxed,
                                                                 memory_order_relaxed));
    return true;
}

bool ferry__coverage_meets(const struct coverage *coverage, uintptr_t first, uintptr_t last);

#endif
