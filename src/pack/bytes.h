/* The inner copy loops. */
#ifndef FERRY_BYTES_H
#define FERRY_BYTES_H

#include "plan/plan.h"

/* Copies those of the pieces whose flags are in the set `moving`, from the host into a chunk's stage. */
void ferry__gather_pieces(const struct piece *pieces, size_t count, char *stage, unsigned moving);

/* Copies pieces back while they are floating-point numbers and their flags are in `moving`. Returns how many. */
size_t ferry__scatter_reals(const struct piece *pieces, size_t count, const char *stage, unsigned moving);

/* Copies past the caches. Both ends have the same place in a cache line. */
void ferry__stream_bytes(char *to, const char *from, size_t bytes);

/* Overlapping copies of a fixed size spare the branches on a short length, which memcpy would mispredict. */
ALWAYS_INLINE void copy_overlapping(char *to, const char *from, size_t bytes, size_t size, size_t times) {
#pragma GCC unroll 8
    for (size_t i = 0; i < times; i++) {
        const size_t at = min_size(i * size, bytes - size);
        memcpy(to + at, from + at, size);
    }
}

/* Where the compiler knows a bound on the length, it puts a slow string instruction in place of memcpy. */
void ferry__copy_other_bytes(char *to, const char *from, size_t bytes);

ALWAYS_INLINE void copy_bytes(char *to, const char *from, size_t bytes) {
    if (bytes - 16 <= 32 - 16)
        copy_overlapping(to, from, bytes, 16, 2);
    else if (bytes - 16 <= 128 - 16)
        copy_overlapping(to, from, bytes, 16, 8);
    else if (bytes - 4 < 16 - 4)
        copy_overlapping(to, from, bytes, 4, 4);
    else
        ferry__copy_other_bytes(to, from, bytes);
}

enum { PIECES_AHEAD = 24 };

ALWAYS_INLINE void prefetch_piece(const struct piece *piece, bool will_write) {
    const char *first = (const char *)run_start(piece->run), *last = first + (run_length(piece->run) - 1) % 128;
    if (will_write) {
        __builtin_prefetch(first, 1);
        __builtin_prefetch(last, 1);
    } else {
        __builtin_prefetch(first);
        __builtin_prefetch(last);
    }
}

#endif
