/* xxhash.h chooses its instructions when it is included, so a second choice needs a file of its own. */
#include "image/checksum.h"

#if defined(__x86_64__) && !defined(FERRY_WITHOUT_XXHASH)
#include <immintrin.h>
#include <stdlib.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2"))), apply_to = function)
#else
#pragma GCC target("avx2")
#endif

#define XXH_INLINE_ALL
#define XXH_VECTOR 2 /* XXH_AVX2 */
#include <xxhash.h>

uint64_t ferry__xxh3_avx2(const void *bytes, size_t size, uint64_t seed) {
    return XXH3_64bits_withSeed(bytes, size, seed);
}

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
