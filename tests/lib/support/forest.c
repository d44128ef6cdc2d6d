#include "forest.h"

FERRY_DECLARE(Branch);

enum { WIDTH = 12, SPARE = 20, LONGEST = 12000, NEARBY_BLOCKS = 8 };

static uint8_t lengths[LONGEST];

static void describe_edge(struct edge *edge) {
    unsigned char **bytes = (unsigned char **)&edge->to, ***rows = (unsigned char ***)&edge->to;
    struct edge *cells = edge->to;
    switch (edge->kind) {
    case EDGE_IN_BYTES: FERRY_IN(FERRY_ARRAY(*bytes, edge->count)); break;
    case EDGE_OUT_BYTES: FERRY_OUT(FERRY_ARRAY(*bytes, edge->count)); break;
    case EDGE_STRING: FERRY_STRING(*(char **)bytes); break;
    case EDGE_CAPACITY: FERRY_CAPACITY(*bytes, edge->count, edge->count + SPARE); break;
    case EDGE_BRANCH: FERRY_OBJECT(Branch, edge->to); break;
    case EDGE_BRANCHES: FERRY_ARRAY_OF(Branch, edge->to, edge->count); break;
    case EDGE_ROWS: FERRY_ROWS(*rows, edge->count, WIDTH); break;
    case EDGE_JAGGED: FERRY_JAGGED(*rows, edge->count, lengths); break;
    case EDGE_POINTERS: FERRY_POINTERS_TO(Branch, *(Branch ***)rows, edge->count); break;
    case EDGE_REFERENCE: FERRY_REFERENCE(edge->to); break;
    case EDGE_CELLS:
        FERRY_ARRAY(*(struct edge **)bytes, edge->count);
        for (size_t i = 0; i < edge->count; i++) FERRY_ARRAY(*(unsigned char **)&cells[i].to, cells[i].count);
        break;
    default: FERRY_ARRAY(*bytes, edge->count);
    }
}

FERRY_DESCRIBE(Branch, branch) {
    const struct forest *forest = FERRY_USER;
    if (forest->on_branch) forest->on_branch(branch);
    for (size_t i = 0; i < COUNT(branch->edges); i++) describe_edge(&branch->edges[i]);
}

ferry_status upload_forest(ferry_copy **copy, struct forest *forest, ferry_options options) {
    options.user = forest;
    return FERRY_UPLOAD(copy, Branch, forest->roots, forest->root_count, &options);
}

struct builder {
    const struct forest_recipe *recipe;
    struct forest forest;
    uint64_t random;
    unsigned char **heap_ends;
};

static size_t below(struct builder *builder, size_t limit) { return random_below(&builder->random, limit); }

static bool has_branches(enum edge_kind kind) { return kind == EDGE_BRANCH || kind == EDGE_BRANCHES; }
static bool has_values(enum edge_kind kind) { return kind < EDGE_BRANCH; }

static size_t add_block(struct builder *builder, enum edge_kind kind, size_t bytes) {
    struct forest *forest = &builder->forest;
    unsigned char **end = &builder->heap_ends[below(builder, builder->recipe->heaps)];
    unsigned char *host = *end + (has_values(kind) ? below(builder, 2) * below(builder, 16) : 8 * below(builder, 2));
    const size_t total = bytes + (kind == EDGE_CAPACITY ? SPARE : 0);
    *end = (unsigned char *)(((uintptr_t)host + total) / 16 * 16 + 16 * (1 + below(builder, 4) / 3 * 3));
    for (size_t i = 0; has_values(kind) && i + (kind == EDGE_STRING) < bytes; i++)
        host[i] = (unsigned char)(1 + (forest->block_count + i) % 100);
    forest->bytes += total;
    forest->blocks[forest->block_count] = (struct forest_block){host, NULL, bytes, kind};
    return forest->block_count++;
}

static void point(struct builder *builder, void **slot, size_t target, size_t offset) {
    *slot = builder->forest.blocks[target].host + offset;
    builder->forest.slots[builder->forest.slot_count++] = (struct forest_slot){slot, target};
}

/* Half are among the last few, which the upload may not have claimed yet. */
static size_t earlier_block(struct builder *builder) {
    const size_t count = builder->forest.block_count;
    return count - 1 - below(builder, below(builder, 2) && count > NEARBY_BLOCKS ? NEARBY_BLOCKS : count);
}

/* Points to `count` elements of a new block, or of an earlier one. */
static void own(struct builder *builder, void **slot, enum edge_kind kind, size_t count) {
    const size_t size = has_branches(kind) ? sizeof(Branch) : 1;
    const size_t other = earlier_block(builder);
    const struct forest_block *block = &builder->forest.blocks[other];
    const bool is_alike =
        has_branches(kind) ? has_branches(block->kind) : kind == block->kind && kind <= EDGE_OUT_BYTES;
    if (is_alike && block->bytes >= count * size && below(builder, 1000) < builder->recipe->shared_per_mille)
        point(builder, slot, other, below(builder, 2) * below(builder, block->bytes / size - count + 1) * size);
    else
        point(builder, slot, add_block(builder, kind, count * size), 0);
}

static void fill_table(struct builder *builder, struct edge *edge) {
    const size_t size = edge->kind == EDGE_CELLS ? sizeof(struct edge) : sizeof(void *);
    point(builder, &edge->to, add_block(builder, edge->kind, edge->count * size), 0);
    for (size_t i = 0; i < edge->count; i++) {
        struct edge *cell = (struct edge *)((char *)edge->to + i * size);
        if (below(builder, 30) == 0) continue;
        if (edge->kind == EDGE_POINTERS)
            own(builder, &cell->to, EDGE_BRANCH, 1);
        else if (edge->kind == EDGE_CELLS)
            own(builder, &cell->to, EDGE_BYTES, cell->count = 1 + (uint32_t)below(builder, 40));
        else
            own(builder, &cell->to, EDGE_BYTES, edge->kind == EDGE_ROWS ? WIDTH : lengths[i]);
    }
}

static enum edge_kind pick_kind(struct builder *builder) {
    const unsigned *weights = builder->recipe->weights;
    size_t total = 0;
    for (int kind = 0; kind < EDGE_KINDS; kind++) total += weights[kind];
    enum edge_kind kind = EDGE_NULL;
    for (size_t pick = below(builder, total); pick >= weights[kind]; kind++) pick -= weights[kind];
    return kind;
}

static void fill_edge(struct builder *builder, struct edge *edge, enum edge_kind kind) {
    const bool is_long = below(builder, 1000) < builder->recipe->long_per_mille;
    const size_t longest = has_values(kind) ? (is_long ? 20 * LONGEST : 200) : is_long ? LONGEST : 6;
    edge->kind = kind;
    edge->count = kind == EDGE_BRANCH ? 1 : 1 + (uint32_t)below(builder, longest >> (is_long ? below(builder, 5) : 0));
    if (kind == EDGE_REFERENCE) {
        const size_t target = earlier_block(builder);
        point(builder, &edge->to, target, below(builder, builder->forest.blocks[target].bytes + 1));
    } else if (kind >= EDGE_ROWS) {
        fill_table(builder, edge);
    } else if (kind != EDGE_NULL) {
        own(builder, &edge->to, kind, edge->count);
    }
}

/* Breadth first. The newest branch always leads on, so the graph reaches its size whatever the weights are. */
struct forest make_forest(const struct forest_recipe *recipe, uint64_t seed) {
    const size_t most_bytes = recipe->bytes + recipe->roots * sizeof(Branch) + MIB, most_blocks = most_bytes / 8;
    struct builder builder = {.recipe = recipe, .random = seed, .heap_ends = NEW(unsigned char *, recipe->heaps)};
    struct forest *forest = &builder.forest;
    for (size_t i = 0; i < LONGEST; i++) lengths[i] = (uint8_t)(1 + i * 7 % 60);
    for (size_t i = 0; i < recipe->heaps; i++) builder.heap_ends[i] = keep_pages(most_bytes * 8);
    forest->blocks = keep_pages(most_blocks * sizeof *forest->blocks);
    forest->slots = keep_pages(most_blocks * sizeof *forest->slots);
    forest->sorted = keep_pages(most_blocks * sizeof(struct forest_block *));
    forest->buffer = keep_pages(most_bytes + 4 * MIB);
    forest->root_count = recipe->roots;
    forest->roots = (Branch *)forest->blocks[add_block(&builder, EDGE_BRANCHES, recipe->roots * sizeof(Branch))].host;
    for (size_t b = 0, newest = 0; b < forest->block_count; b++) {
        const struct forest_block *block = &forest->blocks[b];
        if (!has_branches(block->kind)) continue;
        for (Branch *branch = (Branch *)block->host; branch < (Branch *)(block->host + block->bytes); branch++) {
            for (struct edge *edge = branch->edges; edge < branch->edges + 3 && forest->bytes < recipe->bytes; edge++) {
                const size_t first = forest->block_count;
                const bool is_last = b == newest && (unsigned char *)(edge + 1) + 8 == block->host + block->bytes;
                if (is_last)
                    point(&builder, &edge->to, add_block(&builder, edge->kind = EDGE_BRANCH, sizeof(Branch)), 0);
                else
                    fill_edge(&builder, edge, pick_kind(&builder));
                for (size_t i = first; i < forest->block_count; i++)
                    newest = has_branches(forest->blocks[i].kind) ? i : newest;
            }
        }
    }
    return *forest;
}

/* The bytes of a block that a test may change: all of them, the last of each branch, or none. */
static void change_block(const struct forest_block *block, unsigned char *bytes) {
    const size_t step = has_branches(block->kind) ? sizeof(Branch) : 1;
    if (!has_values(block->kind) && !has_branches(block->kind)) return;
    for (size_t i = step - 1; i + (block->kind == EDGE_STRING) < block->bytes; i += step) bytes[i]++;
}

void change_forest_on_host(struct forest *forest) {
    for (size_t b = 0; b < forest->block_count; b++) change_block(&forest->blocks[b], forest->blocks[b].host);
}

static int compare_device_addresses(const void *left, const void *right) {
    const uintptr_t a = (uintptr_t)(*(struct forest_block *const *)left)->device;
    const uintptr_t b = (uintptr_t)(*(struct forest_block *const *)right)->device;
    return (a > b) - (a < b);
}

/* Reads neighbours together, but not across an address at which another allocation might start. */
static void visit_on_device(struct forest *forest, bool writes,
                            void (*visit)(const struct forest_block *block, unsigned char *bytes)) {
    struct forest_block **sorted = forest->sorted;
    unsigned char *bytes = forest->buffer;
    for (size_t b = 0; b < forest->block_count; b++) sorted[b] = &forest->blocks[b];
    qsort((void *)sorted, forest->block_count, sizeof(struct forest_block *), compare_device_addresses);
    for (size_t first = 0, next; first < forest->block_count; first = next) {
        const uintptr_t start = (uintptr_t)sorted[first]->device;
        uintptr_t end = start + sorted[first]->bytes;
        for (next = first + 1; next < forest->block_count; next++) {
            const uintptr_t address = (uintptr_t)sorted[next]->device;
            require(address > end, "two blocks touch on the device");
            if (address - end > 48 || address % 256 < 16) break;
            end = address + sorted[next]->bytes;
        }
        device_read(bytes, (void *)start, end - start);
        for (size_t i = first; i < next; i++) visit(sorted[i], bytes + ((uintptr_t)sorted[i]->device - start));
        if (writes) device_write((void *)start, bytes, end - start);
    }
}

void change_forest_on_device(struct forest *forest) { visit_on_device(forest, true, change_block); }

/* NOLINTNEXTLINE(readability-non-const-parameter): the visitor's signature. */
static void compare_block(const struct forest_block *block, unsigned char *bytes) {
    require(block->kind == EDGE_OUT_BYTES || memcmp(bytes, block->host, block->bytes) == 0,
            "a block of kind %d and %zu bytes differs", block->kind, block->bytes);
}

/* Each slot on the host holds what the device should, until this is done again. */
static void swap_pointers(struct forest *forest) {
    for (struct forest_slot *slot = forest->slots; slot < forest->slots + forest->slot_count; slot++) {
        const struct forest_block *target = &forest->blocks[slot->target];
        const uintptr_t value = (uintptr_t)*slot->host, shift = (uintptr_t)target->device - (uintptr_t)target->host;
        *slot->host = (void *)(value - (uintptr_t)target->host <= target->bytes ? value + shift : value - shift);
    }
}

void check_forest(const ferry_copy *copy, struct forest *forest) {
    for (struct forest_block *block = forest->blocks; block < forest->blocks + forest->block_count; block++) {
        block->device = ferry_device_of(copy, block->host);
        require(block->device && ((uintptr_t)block->device ^ (uintptr_t)block->host) % 16 == 0, "a block is missing");
    }
    assert_ptr_equal(ferry_device(copy), forest->blocks[0].device);
    assert_int_equal(ferry_count(copy).bytes, forest->bytes);
    swap_pointers(forest);
    visit_on_device(forest, false, compare_block);
    swap_pointers(forest);
}
