#include "pack/bytes.h"

#include "base/vectorised.h"

enum { BYTES_AHEAD = 2048 };

typedef void copy_function(char *to, const char *from, size_t bytes);

NOINLINE void ferry__copy_other_bytes(char *to, const char *from, size_t bytes) { memcpy(to, from, bytes); }

ALWAYS_INLINE void gather_piece(const struct piece *piece, char *stage, unsigned moving) {
    const uint64_t run = piece->run;
    if (LIKELY(moving >> run_flags(run) & 1))
        copy_bytes(stage + piece->position, (const char *)run_start(run), run_length(run));
}

/* Masked copies are slower here, since a masked load also waits for the lines past a short block. */
void ferry__gather_pieces(const struct piece *pieces, size_t count, char *stage, unsigned moving) {
    const struct piece *piece = pieces;
    const struct piece *const end = piece + count, *ahead = piece;
    while (ahead < piece + min_size(count, PIECES_AHEAD)) prefetch_piece(ahead++, false);
    for (; ahead < end; piece++) {
        __builtin_prefetch(stage + ahead->position, 1); /* the CPU device's memory is not in the cache */
        prefetch_piece(ahead++, false);
        gather_piece(piece, stage, moving);
    }
    for (; piece < end; piece++) gather_piece(piece, stage, moving);
}

ALWAYS_INLINE size_t scatter(const struct piece *pieces, size_t count, const char *stage, unsigned moving,
                             copy_function *copy) {
    size_t i = 0;
    for (; i < count && piece_content(&pieces[i]) == CONTENT_REALS && moving >> run_flags(pieces[i].run) & 1; i++) {
        prefetch_piece(&pieces[min_size(i + PIECES_AHEAD, count - 1)], true);
        __builtin_prefetch(stage + pieces[i].position + BYTES_AHEAD);
        copy((char *)run_start(pieces[i].run), stage + pieces[i].position, run_length(pieces[i].run));
    }
    return i;
}

#if HAVE_AVX512
#include <immintrin.h>

/* Masks touch no byte outside the run, and spare the branch on its length that memcpy would mispredict. */
AVX512 ALWAYS_INLINE void copy_masked(char *to, const char *from, size_t bytes) {
    const __mmask64 mask = _bzhi_u64(UINT64_MAX, (unsigned)min_size(bytes, 64));
    const size_t last = max_size(bytes, 64) - 64;
    _mm512_mask_storeu_epi8(to, mask, _mm512_maskz_loadu_epi8(mask, from));
    for (size_t at = 64; UNLIKELY(at < last); at += 64) {
        __builtin_prefetch(from + at + BYTES_AHEAD);
        _mm512_storeu_si512(to + at, _mm512_loadu_si512(from + at));
    }
    _mm512_mask_storeu_epi8(to + last, mask, _mm512_maskz_loadu_epi8(mask, from + last));
}

AVX512 static size_t scatter_masked(const struct piece *pieces, size_t count, const char *stage, unsigned moving) {
    return scatter(pieces, count, stage, moving, copy_masked);
}

AVX512 static void stream_lines_wide(char *to, const char *from, size_t bytes) {
    for (size_t i = 0; i < bytes; i += 64) _mm512_stream_si512((void *)(to + i), _mm512_load_si512(from + i));
}

static void stream_lines(char *to, const char *from, size_t bytes) {
    if (ferry__use_avx512)
        stream_lines_wide(to, from, bytes);
    else
        for (size_t i = 0; i < bytes; i += 16)
            _mm_stream_si128((void *)(to + i), _mm_load_si128((const void *)(from + i)));
    _mm_sfence();
}
#else
static void stream_lines(char *to, const char *from, size_t bytes) { memcpy(to, from, bytes); }
#endif

size_t ferry__scatter_reals(const struct piece *pieces, size_t count, const char *stage, unsigned moving) {
#if HAVE_AVX512
    if (ferry__use_avx512) return scatter_masked(pieces, count, stage, moving);
#endif
    return scatter(pieces, count, stage, moving, copy_bytes);
}

void ferry__stream_bytes(char *to, const char *from, size_t bytes) {
    const size_t head = min_size(bytes, -(uintptr_t)to % CACHE_LINE), body = (bytes - head) / CACHE_LINE * CACHE_LINE;
    memcpy(to, from, head);
    stream_lines(to + head, from + head, body);
    memcpy(to + head + body, from + head + body, bytes - head - body);
}
