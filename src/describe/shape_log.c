/* Writes a shape log, and lists its objects. */
#include "describe/walker.h"
#include "plan/plan.h"

#define FIRST_PAGE ((size_t)1536)
#define FULL_PAGE (16 * KIB - CACHE_LINE)

static void *take_page(struct walker *walker, size_t bytes) {
    if (has_stopped(walker->walk)) return NULL;
    void *page = ferry__arena_cursor_take(&walker->shape.cursor, &walker->walk->shape->arena, bytes);
    if (!page) ferry__walk_no_memory(walker);
    return page;
}

void ferry__shape_turn_page(struct walker *walker) {
    struct shape_writer *shape = &walker->shape;
    struct hash_page *page = NULL;
    if (walker->checks && walker->logs_shape) {
        /* If there is no more, the caller finds no room, which is a change. */
        if (has_stopped(walker->walk) || !shape->page || !(page = shape->page->next)) return;
    } else if (walker->logs_shape) {
        const size_t bytes = shape->page ? FULL_PAGE : FIRST_PAGE;
        if ((page = take_page(walker, bytes))) {
            *page = (struct hash_page){.end = (uint32_t *)((char *)page + bytes)};
            if (shape->page) shape->page->next = page;
        }
    }
    if (page) shape->page = page;
    shape->page_turns++;
    walker->hash_next = page ? page->hashes : walker->unkept_hashes;
    walker->hash_end = page ? page->end : walker->unkept_hashes + STATEMENT_ROOM;
}

void ferry__shape_open_block(struct walker *walker) {
    struct shape_writer *shape = &walker->shape;
    shape->objects_before = walker->objects;
    shape->context = walker->context;
    if (shape->block) shape->block->heads_end = shape->heads;
    if (walker->logs_shape && !shape->page) ferry__shape_turn_page(walker);
    if (walker->logs_shape && shape->heads_end - shape->heads < BLOCK_HEADS) {
        const size_t bytes = shape->heads ? FULL_PAGE : 3 * FIRST_PAGE;
        shape->heads = take_page(walker, bytes);
        shape->heads_end = shape->heads ? shape->heads + bytes / sizeof *shape->heads : NULL;
    }
    if (!walker->logs_shape || has_stopped(walker->walk)) {
        shape->heads = walker->unkept_heads;
        shape->heads_end = shape->heads + BLOCK_HEADS;
        shape->block = NULL;
        return;
    }
    struct shape_block *block = (struct shape_block *)shape->heads;
    shape->heads = (uint64_t *)(block + 1);
    shape->awaited = shape->number = atomic_fetch_add(&walker->walk->shape_blocks, 1);
    *block = (struct shape_block){shape->block,      shape->heads,    shape->heads, shape->page,
                                  walker->hash_next, walker->context, shape->number};
    shape->block = block;
}

void ferry__shape_close(struct walk *walk) {
    struct shape_log *log = walk->shape;
    const size_t count = atomic_load(&walk->shape_blocks);
    if (!(log->blocks = ferry__arena_take(&log->arena, count * sizeof(struct shape_block *)))) {
        ferry__walk_no_memory(walk->first);
        return;
    }
    log->block_count = count;
    for (int worker = walk->others ? walk->graph->threads - 1 : 0; worker >= 0; worker--) {
        struct walker *walker = ferry__walker_of(walk, worker);
        log->alignment = max_size(log->alignment, walker->alignment);
        if (!walker->shape.block) continue;
        walker->shape.block->heads_end = walker->shape.heads;
        walker->shape.page->end = walker->hash_next;
        for (struct shape_block *block = walker->shape.block; block; block = block->next)
            log->blocks[block->number] = block;
    }
}

void ferry__shape_log_free(struct shape_log *log) {
    ferry__arena_free(&log->arena);
    *log = (struct shape_log){.types = log->types};
}

/* Objects and plain blocks may alternate unpredictably, so there is no branch on them. */
uint64_t *ferry__expand_head(uint64_t head, uint64_t room[static HEAD_PIECES_LIMIT]) {
    const struct piece *piece = (const struct piece *)(head >> ADDRESS_SHIFT);
    for (const struct piece *const end = piece + head_kind(head); piece < end; piece++) {
        *room = make_head(run_start(piece->run), piece_kind(piece), HEAD_SINGLE);
        room += piece_kind(piece) != 0;
    }
    return room;
}

struct listing {
    const struct type_table *types;
    struct vector *objects;
    uintptr_t context;
    const struct hash_page *page;
    const uint32_t *next;
};

static uint32_t next_object_hash(struct listing *listing) {
    for (;;) {
        if (listing->next == listing->page->end) listing->next = (listing->page = listing->page->next)->hashes;
        if (*listing->next++ & 1) return listing->next[-1];
    }
}

/* Objects of the kind 0 are the rows of a table. */
static bool list_objects(struct listing *listing, uintptr_t first, size_t count, unsigned kind) {
    const size_t size = kind ? atomic_load(&listing->types->types[kind >> 2])->size : POINTER_BYTES;
    struct logged_object *object = ferry__vector_add(listing->objects, sizeof *object, count);
    for (size_t i = 0; object && i < count; i++)
        object[i] = (struct logged_object){make_head(first + i * size, kind, HEAD_SINGLE), listing->context,
                                           next_object_hash(listing)};
    return object;
}

static bool list_pieces(struct listing *listing, uint64_t head) {
    uint64_t singles[HEAD_PIECES_LIMIT];
    for (const uint64_t *single = singles, *end = ferry__expand_head(head, singles); single < end; single++)
        if (!list_objects(listing, *single >> ADDRESS_SHIFT, 1, head_kind(*single))) return false;
    return true;
}

static bool list_head(struct listing *listing, const uint64_t *words) {
    const uintptr_t first = *words >> ADDRESS_SHIFT;
    switch (head_sort(*words)) {
    case HEAD_SINGLE: return list_objects(listing, first, 1, head_kind(*words));
    case HEAD_ARRAY: return list_objects(listing, first, (uint16_t)words[1], head_kind(*words));
    case HEAD_ROWS: return list_objects(listing, first, (uint16_t)words[1], 0);
    case HEAD_PIECES: return list_pieces(listing, *words);
    case HEAD_ROOT: next_object_hash(listing); return true;
    default: return true;
    }
}

bool ferry__shape_objects(const struct shape_log *log, struct vector *objects) {
    for (size_t b = 0; b < log->block_count; b++) {
        const struct shape_block *block = log->blocks[b];
        struct listing listing = {log->types, objects, block->context, block->page, block->hashes};
        for (const uint64_t *words = block->heads; words < block->heads_end; words += head_words(*words))
            if (!list_head(&listing, words)) return false;
    }
    return true;
}
