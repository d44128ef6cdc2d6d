#include "image/suspects.h"

#include "base/os.h"
#include "diagnose/evidence.h"

/* The scan has to look at fields that were never set. */
#if __has_include(<valgrind/valgrind.h>)
#include <valgrind/valgrind.h>
#else
#define VALGRIND_DISABLE_ERROR_REPORTING
#define VALGRIND_ENABLE_ERROR_REPORTING
#endif

/* The sample sees the same words of a large object: so many at each end. */
enum { END_WORDS = 32, WORDS = 2 * END_WORDS };
/* A word is given up after so many values that look like addresses, or after so many that are. */
enum { MOST_TRIES = 12, ENOUGH_SUSPECTS = 3 };
/* Large arrays that overlap are scanned again and again, but not for more than so many times the graph's size. */
enum { MOST_PASSES = 8 };
/* So many objects stay in the cache while one word after the other is scanned. */
enum { BATCH = 64, OBJECTS_AHEAD = 4 * BATCH };

struct scanned_type {
    uint64_t closed; /* a bit for each word that needs no more looks */
    unsigned tries[WORDS];
};

/* Returns whether the word needs more looks. */
static NOINLINE bool try_word(struct suspects *suspects, struct scanned_type *scanned, unsigned word, uintptr_t slot,
                              uintptr_t object, const ferry_type *type) {
    const bool is_named = ferry__snapshot_roles(suspects->snapshot, slot, POINTER_BYTES) != 0;
    const bool is_address = !is_named && ferry__os_is_mapped(load_word(slot));
    scanned->tries[word] += is_address ? MOST_TRIES / ENOUGH_SUSPECTS : 1;
    if (is_named || scanned->tries[word] >= MOST_TRIES) scanned->closed |= UINT64_C(1) << word;
    const bool is_listed = suspects->count && suspects->objects[suspects->count - 1].first == object;
    if (is_address && !is_listed && suspects->count < MOST_SUSPECTS)
        suspects->objects[suspects->count++] = (struct sample_request){object, *type};
    return !(scanned->closed >> word & 1);
}

bool ferry__suspects_scan(struct suspects *suspects, uintptr_t first, size_t count, const ferry_type *type) {
    const size_t size = type->size, words = min_size(size / POINTER_BYTES, WORDS),
                 skipped = size / POINTER_BYTES - words;
    if (!first || !words || type->alignment < POINTER_BYTES) return true;
    if (count * size > KIB && (suspects->scanned_bytes += count * size) > MOST_PASSES * suspects->snapshot->bytes)
        return true;
    const struct key key = {(uintptr_t)type->describe, size};
    struct scanned_type *scanned = key_table_find(&suspects->types, key);
    if (!scanned && !(scanned = ferry__key_table_add(&suspects->types, key, sizeof *scanned))) return false;
    const bool may_be_short = count == 1 && suspects->snapshot->tail_padding;
    const uint64_t all = UINT64_MAX >> (WORDS - words);
    size_t batch;
    VALGRIND_DISABLE_ERROR_REPORTING;
    for (; count && scanned->closed != all; first += batch * size, count -= batch) {
        batch = min_size(count, BATCH);
        /* The words of one batch are read out of order, which hides the next batch from the hardware's prefetcher. */
        if (count > OBJECTS_AHEAD && size <= CACHE_LINE)
            prefetch_bytes((const char *)(first + OBJECTS_AHEAD * size), BATCH * size);
        for (uint64_t open = all & ~scanned->closed; open; open &= open - 1) {
            const unsigned word = (unsigned)__builtin_ctzll(open);
            const size_t offset = (word < END_WORDS ? word : word + skipped) * POINTER_BYTES;
            if (may_be_short && !ferry__snapshot_holds(suspects->snapshot, first + offset, POINTER_BYTES)) break;
            for (uintptr_t object = first; object < first + batch * size; object += size)
                if (UNLIKELY(has_address_form(load_word(object + offset))) &&
                    !try_word(suspects, scanned, word, object + offset, object, type))
                    break;
        }
    }
    VALGRIND_ENABLE_ERROR_REPORTING;
    return true;
}
