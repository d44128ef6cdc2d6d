#include "base/arena.h"

#include "base/os.h"

#include <stdlib.h>

struct slab {
    struct slab *next;
    size_t bytes;
};

#define FIRST_SLAB (4 * KIB)
#define SMALL_ARENA (24 * KIB)
#define LARGEST_REFILL (MEDIUM_SLAB / 4 - CACHE_LINE)
#define MEDIUM_SLAB (256 * KIB)
#define LARGE_SLAB HUGE_PAGE
#define LARGE_ARENA MIB
#define MAX_KEPT (128 * MIB)

static struct {
    atomic_bool locked;
    struct slab *medium, *large;
    size_t bytes;
} kept;

void ferry__slabs_lock(void) { spin_lock(&kept.locked); }
void ferry__slabs_unlock(void) { spin_unlock(&kept.locked); }

static struct slab **kept_list(size_t bytes) {
    return bytes == MEDIUM_SLAB ? &kept.medium : bytes == LARGE_SLAB ? &kept.large : NULL;
}

static struct slab *reuse_slab(size_t bytes) {
    struct slab **list = kept_list(bytes);
    if (!list) return NULL;
    ferry__slabs_lock();
    struct slab *slab = *list;
    if (slab) {
        *list = slab->next;
        kept.bytes -= bytes;
    }
    ferry__slabs_unlock();
    return slab;
}

static bool keep_slab(struct slab *slab) {
    struct slab **list = kept_list(slab->bytes);
    if (!list) return false;
    ferry__slabs_lock();
    const bool room = kept.bytes + slab->bytes <= MAX_KEPT;
    if (room) {
        slab->next = *list;
        *list = slab;
        kept.bytes += slab->bytes;
    }
    ferry__slabs_unlock();
    return room;
}

/* Mapping memory holds up other threads' page faults, so several slabs are mapped at once. They get small pages, which
 * threads can fault in side by side; for a huge one they would all wait. */
static struct slab *map_medium_slabs(void) {
    char *pages = ferry__os_map(LARGE_SLAB, false);
    for (size_t at = LARGE_SLAB - MEDIUM_SLAB; pages && at > 0; at -= MEDIUM_SLAB) {
        struct slab *slab = (struct slab *)(pages + at);
        slab->bytes = MEDIUM_SLAB;
        if (!keep_slab(slab)) ferry__os_unmap(slab, MEDIUM_SLAB);
    }
    return (struct slab *)pages;
}

static char *add_slab(struct arena *arena, size_t bytes) {
    const bool small = bytes < MEDIUM_SLAB;
    struct slab *slab = reuse_slab(bytes);
    if (!slab && bytes == MEDIUM_SLAB) slab = map_medium_slabs();
    if (!slab) slab = small ? malloc(bytes) : ferry__os_map(bytes, arena->total >= LARGE_ARENA);
    if (!slab) return NULL;
    struct slab **list = small ? &arena->small : &arena->large;
    *slab = (struct slab){*list, bytes};
    *list = slab;
    arena->total += bytes;
    return (char *)round_up((uintptr_t)(slab + 1), CACHE_LINE);
}

/* Slabs grow with the arena, so that a small copy stays small. Few come from malloc, which would hand their pages
 * back to the system at each release. */
static size_t next_slab_bytes(const struct arena *arena, size_t needed) {
    if (arena->total + needed <= SMALL_ARENA) return max_size(needed, FIRST_SLAB);
    return needed <= MEDIUM_SLAB ? MEDIUM_SLAB : max_size(needed, LARGE_SLAB);
}

void *ferry__arena_take(struct arena *arena, size_t bytes) {
    bytes = round_up(max_size(bytes, 1), CACHE_LINE);
    spin_lock(&arena->locked);
    char *taken = arena->next;
    if (bytes <= (uintptr_t)arena->end - (uintptr_t)taken) {
        arena->next += bytes;
    } else {
        const size_t overhead = sizeof(struct slab) + CACHE_LINE, slab_bytes = next_slab_bytes(arena, bytes + overhead);
        taken = add_slab(arena, slab_bytes);
        if (taken && slab_bytes - overhead - bytes > (uintptr_t)arena->end - (uintptr_t)arena->next) {
            arena->next = taken + bytes;
            arena->end = taken + (slab_bytes - overhead);
        }
    }
    spin_unlock(&arena->locked);
    return taken;
}

void *ferry__arena_cursor_take(struct arena_cursor *cursor, struct arena *arena, size_t bytes) {
    bytes = round_up(max_size(bytes, 1), CACHE_LINE);
    if (bytes > (uintptr_t)cursor->end - (uintptr_t)cursor->next) {
        /* Refills grow, so that a thread that needs little gets little. */
        const size_t refill = max_size(bytes, min_size(KIB << min_size(2 * cursor->refills++, 8), LARGEST_REFILL));
        char *taken = ferry__arena_take(arena, refill);
        if (!taken) return NULL;
        cursor->next = taken;
        cursor->end = taken + refill;
    }
    cursor->next += bytes;
    return cursor->next - bytes;
}

void ferry__arena_free(struct arena *arena) {
    for (struct slab *slab = arena->small, *next; slab; slab = next) {
        next = slab->next;
        free(slab);
    }
    for (struct slab *slab = arena->large, *next; slab; slab = next) {
        next = slab->next;
        if (!keep_slab(slab)) ferry__os_unmap(slab, slab->bytes);
    }
    *arena = (struct arena){0};
}

void ferry__slabs_trim(void) {
    for (struct slab *slab; (slab = reuse_slab(MEDIUM_SLAB)) || (slab = reuse_slab(LARGE_SLAB));)
        ferry__os_unmap(slab, slab->bytes);
}
