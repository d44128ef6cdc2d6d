#include "image/checksum.h"

#include "base/vectorised.h"

#ifdef FERRY_WITHOUT_XXHASH
static checksum_function *fastest_xxh3(void) { return NULL; }
#else
#define XXH_INLINE_ALL
#include <xxhash.h>

_Static_assert(XXH_VERSION_NUMBER >= 800, "XXH3's values are fixed from xxHash 0.8.0 on");

static checksum_function *fastest_xxh3(void) {
#if HAVE_AVX512
    if (ferry__use_avx2) return ferry__xxh3_avx2;
#endif
    return XXH3_64bits_withSeed;
}
#endif

static uint64_t no_checksum(const void *bytes, size_t size, uint64_t seed) {
    (void)bytes, (void)size, (void)seed;
    return 0;
}

ferry_status ferry__checksum_choose(bool is_wanted, checksum_function **checksum) {
    *checksum = is_wanted ? fastest_xxh3() : no_checksum;
    if (*checksum) return FERRY_OK;
    return ferry__fail(FERRY_IO_FAILED,
                       "an image's checksum needs xxHash, and this libferry was built without it. Install xxhash.h "
                       "(libxxhash-dev on Debian) and build ferry again, or put FERRY_SKIP_CHECKSUM in options.skip");
}
