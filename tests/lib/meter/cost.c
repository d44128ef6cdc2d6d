/* Promise 8, by counting: descriptions run and bytes allocated. The fake driver's own memory is not counted. */
#include "meter/meter.h"
#include "support/shapes.h"

static atomic_size_t descriptions_run;

typedef struct Counted {
    struct Counted *items;
    size_t count;
} Counted;

FERRY_DESCRIBE(Counted, counted) {
    descriptions_run++;
    FERRY_ARRAY_OF(Counted, counted->items, counted->count);
}

typedef struct {
    Counted **table;
    int **rows, *values, *view;
    char *text;
    Counted *pool;
    size_t count;
} Parent;

FERRY_DESCRIBE(Parent, parent) {
    FERRY_POINTERS_TO(Counted, parent->table, parent->count);
    FERRY_ROWS(parent->rows, parent->count, 1);
    FERRY_ARRAY(parent->values, parent->count);
    FERRY_STRIDED(parent->view, parent->count, 1, 2);
    FERRY_STRING(parent->text);
    FERRY_CAPACITY_OF(Counted, parent->pool, 0, parent->count);
}

static void upload_metered(const void *root, size_t count, const ferry_type *type) {
    release_the_copy();
    restart_meter();
    descriptions_run = 0;
    assert_ok(ferry_upload(&the_copy, root, count, type, NULL));
}

/* Work that grew with parents times elements would be thousands of times above these bounds. */
static void assert_linear(const char *shape, size_t objects) {
    const ferry_counts counts = ferry_count(the_copy);
    require(descriptions_run <= 4 * objects, "%s: %zu descriptions ran on %zu objects", shape, (size_t)descriptions_run,
            objects);
    require((size_t)meter.total_bytes <= 16 * counts.bytes + 8 * MIB, "%s: %ld bytes were allocated for a graph of %zu",
            shape, (long)meter.total_bytes, counts.bytes);
}

/* Parent i sees `count` elements from i * step on. */
static void try_arrays(size_t parents, size_t count, size_t step) {
    Counted *roots = NEW(Counted, parents), *items = NEW(Counted, count + parents * step);
    for (size_t i = 0; i < parents; i++) roots[i] = (Counted){items + i * step, count};
    upload_metered(roots, parents, FERRY_TYPE(Counted));
    assert_linear("arrays", parents + count + parents * step);
}

TEST(thousands_of_parents_share_one_array) {
    try_arrays(20000, 100000, 0);
    try_arrays(50000, 900, 0);
}

TEST(views_of_one_array_overlap) {
    try_arrays(20000, 100000, 1);
    try_arrays(50000, 900, 3);
}

TEST(each_object_sees_all_that_follow_it) {
    const size_t count = 100000;
    Counted *items = NEW(Counted, count);
    for (size_t i = 0; i < count; i++) items[i] = (Counted){items + i + 1, count - i - 1};
    upload_metered(items, 1, FERRY_TYPE(Counted));
    assert_linear("suffixes", count);
}

static void try_parents(size_t parents, size_t count, size_t step) {
    const size_t length = count + parents * step;
    Counted *items = NEW(Counted, length), **table = NEW(Counted *, length), *pool = NEW(Counted, length);
    int *values = new_ints(4 * length, 0), **rows = NEW(int *, length);
    char *text = memset(keep(length + 1), 'x', length);
    for (size_t i = 0; i < length; i++) table[i] = items + i, rows[i] = values + 2 * i;
    Parent *roots = NEW(Parent, parents);
    static const char *const names[] = {"pointer tables", "row tables", "plain arrays",
                                        "strided views",  "strings",    "spare capacity"};
    for (size_t kind = 0; kind < COUNT(names); kind++) {
        for (size_t i = 0, at = 0; i < parents; i++, at += step)
            roots[i] = (Parent){kind == 0 ? table + at : NULL,
                                kind == 1 ? rows + at : NULL,
                                kind == 2 ? values + at : NULL,
                                kind == 3 ? values + 2 * at : NULL,
                                kind == 4 ? text + at : NULL,
                                kind == 5 ? pool + at : NULL,
                                count};
        upload_metered(roots, parents, FERRY_TYPE(Parent));
        assert_linear(names[kind], length);
    }
}

TEST(thousands_of_parents_share_tables_views_and_strings) {
    try_parents(20000, 100000, 0);
    try_parents(50000, 500, 0);
}

TEST(tables_views_and_strings_overlap) {
    try_parents(20000, 100000, 1);
    try_parents(50000, 500, 1);
}

/* Over an upload, an update and a download: so much a pointer or a quarter of the graph, whichever is more. */
static void assert_little_memory(const void *root, size_t count, const ferry_type *type, size_t per_pointer) {
    enum { FIXED_BYTES = 4 * MIB }; /* the threads' walkers, and the unused ends of slabs and of a mapping */
    upload_metered(root, count, type);
    assert_ok(ferry_update(the_copy));
    assert_ok(ferry_download(the_copy));
    const ferry_counts counts = ferry_count(the_copy);
    const size_t bound = FIXED_BYTES + (per_pointer * counts.pointers > counts.bytes / 4 ? per_pointer * counts.pointers
                                                                                         : counts.bytes / 4);
    print_message("%ld bytes at most, for %zu pointers in %zu bytes\n", (long)meter.peak_bytes, counts.pointers,
                  counts.bytes);
    require((size_t)meter.peak_bytes <= bound, "%ld bytes of host memory are above the bound of %zu",
            (long)meter.peak_bytes, bound);
}

/* Where block i of `count` lies, in a shuffled order if `count` is a power of two. */
static size_t shuffled(size_t i, size_t count) { return i * 0x9e3779b1 % count; }

static void try_rows(size_t count, size_t ints, size_t stride, bool shuffles) {
    char *memory = keep_pages(count * stride);
    Vector *vectors = NEW(Vector, count);
    for (size_t i = 0; i < count; i++)
        vectors[i] = (Vector){(int *)(memory + (shuffles ? shuffled(i, count) : i) * stride), (int)ints};
    assert_little_memory(vectors, count, FERRY_TYPE(Vector), 32);
}

static void try_list(size_t count, size_t stride, size_t per_pointer) {
    char *memory = keep_pages(count * stride);
    for (size_t i = 1; i < count; i++)
        ((Link *)(memory + shuffled(i - 1, count) * stride))->next = (Link *)(memory + shuffled(i, count) * stride);
    assert_little_memory(memory, 1, FERRY_TYPE(Link), per_pointer);
}

TEST(memory_for_short_rows) { try_rows(MIB, 4, 32, false); }
TEST(memory_for_shuffled_rows) { try_rows(MIB, 4, 32, true); }
TEST(memory_for_long_rows) { try_rows(32, MIB / 2, 2 * MIB + 16, false); }
TEST(memory_for_a_tree) { assert_little_memory(new_tree(MIB), 1, FERRY_TYPE(Tree), 32); }

/* A node with one pointer, in no order, is the worst case. */
TEST(memory_for_a_shuffled_list) { try_list(MIB, 32, 32); }

/* A thread that falls behind the scout of one list also walks a few parts of it side by side. */
TEST(memory_for_lists_that_are_walked_side_by_side) {
    enum { LISTS = 2, STRIDE = 32 };
    char *memory = keep_pages(MIB * STRIDE);
    Link *roots = NEW(Link, LISTS);
    for (size_t i = 0; i < MIB; i++)
        (i < LISTS ? &roots[i] : (Link *)(memory + (i - LISTS) * STRIDE))->next = (Link *)(memory + i * STRIDE);
    set_variable("FERRY_THREADS", "1");
    assert_little_memory(roots, LISTS, FERRY_TYPE(Link), 25);
}

/* The walk's bitmap takes 1/128 of the addresses that the nodes are spread over, and gives way to a sort at 8 MiB. */
TEST(memory_for_a_list_with_a_node_a_kilobyte) { try_list(MIB / 4, KIB, 32 + KIB / 128); }
TEST(memory_for_a_list_with_a_node_every_few_pages) { try_list(MIB / 8, 20 * KIB, 40 + 8 * MIB / (MIB / 8)); }

SUITE(CASE(thousands_of_parents_share_one_array), CASE(views_of_one_array_overlap),
      CASE(each_object_sees_all_that_follow_it), CASE(thousands_of_parents_share_tables_views_and_strings),
      CASE(tables_views_and_strings_overlap), CASE(memory_for_short_rows), CASE(memory_for_shuffled_rows),
      CASE(memory_for_long_rows), CASE(memory_for_a_tree), CASE(memory_for_a_shuffled_list),
      CASE(memory_for_lists_that_are_walked_side_by_side), CASE(memory_for_a_list_with_a_node_a_kilobyte),
      CASE(memory_for_a_list_with_a_node_every_few_pages))
