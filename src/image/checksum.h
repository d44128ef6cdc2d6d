/* XXH3, compiled in from xxhash.h, so that the library needs nothing more to run. */
#ifndef FERRY_CHECKSUM_H
#define FERRY_CHECKSUM_H

#include "base/base.h"

typedef uint64_t checksum_function(const void *bytes, size_t size, uint64_t seed);

/* If none is wanted, the function gives 0. Fails if one is wanted and the library was built without xxhash.h. */
ferry_status ferry__checksum_choose(bool is_wanted, checksum_function **checksum);

/* Only on x86-64, and only with xxhash.h. */
uint64_t ferry__xxh3_avx2(const void *bytes, size_t size, uint64_t seed);

#endif
