/* Which way data goes: marks, const, strings, single fields, capacity and device-only arrays. */
#include "support/shapes.h"

enum { UP = 1, DOWN = 2, BOTH = 3, NEITHER = 0 };

/* Finds by experiment which ways an int of the graph travels. It must not be 0 at first. */
static int travels(const int *in_graph) {
    int *host = (int *)in_graph, *device = ferry_device_of(the_copy, host);
    const int first = *host;
    const bool went_up = PEEK(*device) == first;
    assert_true(went_up || PEEK(*device) == 0);
    POKE(*device, -1);
    assert_ok(ferry_update(the_copy));
    assert_int_equal(PEEK(*device), went_up ? first : -1);
    const int before = went_up ? first : 0;
    POKE(*device, -2);
    assert_ok(ferry_download_range(the_copy, host, 0));
    const bool comes_down = ferry_download_range(the_copy, host, sizeof *host) == FERRY_OK;
    assert_int_equal(*host, comes_down ? -2 : first);
    *host = first;
    POKE(*device, before);
    return (went_up ? UP : 0) | (comes_down ? DOWN : 0);
}

typedef struct {
    int *plain, *in, *out, *scratch, *inner, *after;
    const int *constant, *forced;
    char *text, *buffer;
} Marks;

FERRY_DESCRIBE(Marks, marks) {
    FERRY_ARRAY(marks->plain, 1);
    FERRY_IN(FERRY_ARRAY(marks->in, 1));
    FERRY_SCRATCH(FERRY_ARRAY(marks->scratch, 1);
                  FERRY_OUT(FERRY_IN(FERRY_ARRAY(marks->inner, 1)); FERRY_ARRAY(marks->out, 1)));
    FERRY_ARRAY(marks->after, 1);
    FERRY_ARRAY(marks->constant, 1);
    FERRY_INOUT(FERRY_ARRAY(marks->forced, 1));
    FERRY_STRING(marks->text);
    FERRY_INOUT(FERRY_STRING(marks->buffer));
}

TEST(the_innermost_mark_wins_and_const_only_goes_up) {
    int *v = new_ints(8, 1);
    Marks marks = {
        v, v + 1, v + 2, v + 3, v + 4, v + 5, v + 6, v + 7, memcpy(keep(4), "abc", 4), memcpy(keep(4), "abc", 4)};
    UPLOAD(Marks, &marks, 1);
    static const int wanted[8] = {BOTH, UP, DOWN, NEITHER, UP, BOTH, UP, BOTH};
    for (int i = 0; i < 8; i++) assert_int_equal(travels(v + i), wanted[i]);
    assert_int_equal(travels((int *)marks.text), UP);
    assert_int_equal(travels((int *)marks.buffer), BOTH);
}

TEST(a_block_reached_in_two_ways_gets_both) {
    int *v = new_ints(2, 1);
    Marks marks = {.in = v, .out = v, .scratch = v + 1, .constant = v + 1};
    UPLOAD(Marks, &marks, 1);
    assert_int_equal(travels(v), BOTH);
    assert_int_equal(travels(v + 1), UP);
}

typedef struct {
    Vector *results;
    const Vector *settings;
    int **rows;
    const int **const_rows;
} Deep;

static void describe_and_return_early(Deep *deep) { FERRY_SCRATCH(if (deep) return); }

FERRY_DESCRIBE(Deep, deep) {
    FERRY_OUT(FERRY_OBJECT(Vector, deep->results); FERRY_ROWS(deep->rows, 1, 1));
    describe_and_return_early(deep);
    FERRY_OBJECT(Vector, deep->settings);
    FERRY_ROWS(deep->const_rows, 1, 1);
}

TEST(a_direction_holds_for_all_that_is_reached_but_pointers_go_up) {
    Vector results = new_vector(1, 1), settings = new_vector(1, 1);
    int *row = new_ints(1, 1);
    const int *const_row = new_ints(1, 1);
    Deep deep = {&results, &settings, &row, &const_row};
    const Deep copy = PEEK(*UPLOAD(Deep, &deep, 1));
    assert_ptr_equal(PEEK(copy.results->values), ferry_device_of(the_copy, results.values));
    assert_ptr_equal(PEEK(copy.rows[0]), ferry_device_of(the_copy, row));
    assert_int_equal(travels(&results.count), DOWN);
    assert_int_equal(travels(results.values), DOWN);
    assert_int_equal(travels(row), DOWN);
    assert_int_equal(travels(&settings.count), UP);
    assert_int_equal(travels(settings.values), UP);
    assert_int_equal(travels(const_row), UP);
}

TEST(a_const_root_stays_but_what_it_reaches_returns) {
    const Vector vector = new_vector(1, 1), *root = memcpy(keep(sizeof vector), &vector, sizeof vector);
    UPLOAD(Vector, root, 1);
    assert_int_equal(travels(&root->count), UP);
    assert_int_equal(travels(root->values), BOTH);
}

typedef struct {
    int step, error, work, other;
} Status;
typedef struct {
    Status *own, *borrowed;
} Job;

FERRY_DESCRIBE(Status, status) {
    FERRY_IN(FERRY_FIELD(status->step));
    FERRY_OUT(FERRY_FIELD(status->error));
    FERRY_SCRATCH(FERRY_FIELD(status->work));
}
FERRY_DESCRIBE(Job, job) {
    FERRY_OBJECT(Status, job->own);
    FERRY_IN(FERRY_OBJECT(Status, job->borrowed));
}

TEST(a_field_has_its_own_direction) {
    Status own = {1, 2, 3, 4}, borrowed = own;
    Job job = {&own, &borrowed};
    UPLOAD(Job, &job, 1);
    assert_int_equal(travels(&own.step), UP);
    assert_int_equal(travels(&own.error), DOWN);
    assert_int_equal(travels(&own.work), NEITHER);
    assert_int_equal(travels(&own.other), BOTH);
    assert_int_equal(travels(&borrowed.error), DOWN);
    assert_int_equal(travels(&borrowed.other), UP);
}

typedef struct {
    Link *links;
    int length, capacity;
} Pool;

FERRY_DESCRIBE(Pool, pool) { FERRY_CAPACITY_OF(Link, pool->links, pool->length, pool->capacity); }

TEST(a_kernel_links_spare_objects_in) {
    Pool pool = {memset(NEW(Link, 4), 0xee, 4 * sizeof(Link)), 1, 4};
    pool.links[0] = (Link){NULL, 5};
    Pool *device = UPLOAD(Pool, &pool, 1);
    Link *links = PEEK(device->links);
    assert_true(device_is_zero(links + 1, 3 * sizeof(Link)));
    POKE(links[0].next, links + 2);
    POKE(links[2].next, links);
    POKE(links[2].key, 7);
    POKE(device->length, 3);
    assert_ok(ferry_download(the_copy));
    assert_ptr_equal(pool.links[0].next, pool.links + 2);
    assert_ptr_equal(pool.links[2].next, pool.links);
    assert_null(pool.links[3].next);
    pool.links[2] = (Link){pool.links + 1, pool.links[2].key + 1};
    assert_ok(ferry_update(the_copy));
    assert_int_equal(PEEK(links[2].key), 8);
    assert_ptr_equal(PEEK(links[2].next), links + 1);
}

TEST(spare_capacity_moves_like_the_rest_after_the_upload) {
    Pool pool = {NEW(Link, 4), 1, 4};
    Link *links = PEEK(UPLOAD(Pool, &pool, 1)->links);
    POKE(links[2].next, links);
    POKE(links[2].key, 7);
    assert_ok(ferry_download(the_copy));
    pool.links[3].next = &pool.links[2];
    assert_ok(ferry_update(the_copy));
    assert_ptr_equal(PEEK(links[3].next), &links[2]);
    assert_int_equal(PEEK(links[2].key), 7);
    assert_ptr_equal(PEEK(links[2].next), links);
}

typedef struct {
    double *work;
    void *bytes;
    size_t count;
} Workspace;

FERRY_DESCRIBE(Workspace, space) {
    FERRY_DEVICE_ONLY(space->work, space->count);
    FERRY_DEVICE_ONLY(space->bytes, 3);
}

TEST(device_only_arrays_are_zeroed_separate_and_never_moved) {
    Workspace *spaces = NEW(Workspace, 2);
    spaces[0] = (Workspace){NULL, NULL, 2 * MIB};
    spaces[1] = (Workspace){(double *)8, NULL, 5};
    const Workspace *device = UPLOAD(Workspace, spaces, 2);
    assert_int_equal(ferry_count(the_copy).bytes, 2 * sizeof *spaces);
    assert_true(ferry_count(the_copy).bytes_up < 4 * MIB);
    for (int i = 0; i < 2; i++) {
        const Workspace copy = PEEK(device[i]);
        assert_true(device_is_zero(copy.work, copy.count * sizeof(double)) && device_is_zero(copy.bytes, 3));
        assert_int_equal((uintptr_t)copy.work % 16, 0);
        device_write(copy.work, memset(NEW(double, copy.count), 1, copy.count * sizeof(double)),
                     copy.count * sizeof(double));
        device_write(copy.bytes, "ab", 3);
    }
    assert_ok(ferry_update(the_copy));
    assert_ok(ferry_download(the_copy));
    assert_null(spaces[0].work);
    assert_ptr_equal(spaces[1].work, 8);
    assert_true(device_holds(PEEK(device[0].bytes), "ab", 3));
    assert_true(ferry_count(the_copy).bytes_down < KIB);
}

typedef struct {
    Vector input, output;
} Pair;

FERRY_DESCRIBE(Pair, pair) {
    FERRY_IN(FERRY_MEMBER(Vector, pair->input));
    FERRY_OUT(FERRY_MEMBER(Vector, pair->output));
}

TEST(large_one_way_arrays_cross_the_wire_once) {
    Pair pair = {new_vector(8 * MIB, 1), new_vector(8 * MIB, 1)};
    /* A block from the cache is dirty, and must be cleared as well. */
    assert_ok(ferry_upload(&the_copy, new_ints(16 * MIB + KIB, 1), 16 * MIB + KIB, FERRY_PLAIN(int), NULL));
    const Pair copy = PEEK(*UPLOAD(Pair, &pair, 1));
    assert_true(device_is_zero(copy.output.values, 32 * MIB));
    assert_ok(ferry_download(the_copy));
    assert_in_range(ferry_count(the_copy).bytes_up, 32 * MIB, 44 * MIB);
    assert_in_range(ferry_count(the_copy).bytes_down, 32 * MIB, 44 * MIB);
    assert_int_equal(pair.output.values[4 * MIB], 0);
}

SUITE(CASE(the_innermost_mark_wins_and_const_only_goes_up), CASE(a_block_reached_in_two_ways_gets_both),
      CASE(a_direction_holds_for_all_that_is_reached_but_pointers_go_up),
      CASE(a_const_root_stays_but_what_it_reaches_returns), CASE(a_field_has_its_own_direction),
      CASE(a_kernel_links_spare_objects_in), CASE(spare_capacity_moves_like_the_rest_after_the_upload),
      CASE(device_only_arrays_are_zeroed_separate_and_never_moved), CASE(large_one_way_arrays_cross_the_wire_once))
