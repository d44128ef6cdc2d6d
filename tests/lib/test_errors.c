/* Wrong descriptions and wrong pointers: each error names the place and the cause, and says what to do. */
#include "support/shapes.h"

#include <limits.h>
#include <stdio.h>

#define assert_refused(name, root, count, status, ...)                                      \
    do {                                                                                    \
        ferry_copy *refused = (ferry_copy *)8;                                              \
        assert_fails(FERRY_UPLOAD(&refused, name, root, count, NULL), status, __VA_ARGS__); \
        assert_null(refused);                                                               \
    } while (0)

TEST(a_negative_count_is_named_by_its_path) {
    Net *swarm = new_swarm(5);
    swarm[3].NetLayer[1].Cell = -4;
    assert_refused(Net, swarm, 5, FERRY_BAD_DESCRIPTION, "^root[3].NetLayer[1].Weight: negative count -4 (shapes.h:");
    assert_refused(Net, swarm + 3, 1, FERRY_BAD_DESCRIPTION, "^root->NetLayer[1].Weight: negative count -4");
    swarm[3].NetLayer[1].Cell = 4;
    swarm[4].NetLayer[0].Cell = -1;
    assert_refused(Net, swarm, 5, FERRY_BAD_DESCRIPTION, "^root[4].NetLayer[1].Weight: negative count -1", "width");
}

TEST(the_first_mistake_is_named_however_many_threads_walk) {
    const size_t count = 200000;
    Vector *vectors = NEW(Vector, count);
    int *values = new_ints(count, 0);
    for (size_t i = 0; i < count; i++) vectors[i] = (Vector){values + i, i == 90001 || i == 190000 ? -7 : 1};
    assert_refused(Vector, vectors, count, FERRY_BAD_DESCRIPTION, "^root[90001].values: negative count -7");
}

typedef struct {
    enum { ARRAY, SIZED, SPAN, RANGE, CAPACITY, STRIDED, JAGGED, DEVICE_ONLY, SIZE, TAGGED, TYPED, FIELD } statement;
    long long a, b, c;
    int *p, *end, **rows;
} Wrong;

enum { ARRAY_LINE = __LINE__ + 3 };
FERRY_DESCRIBE(Wrong, w) {
    switch (w->statement) {
    case ARRAY: FERRY_ARRAY(w->p, w->a); break;
    case SIZED: FERRY_ARRAY(w->p, (size_t)w->a); break;
    case SPAN: FERRY_SPAN(w->p, w->end); break;
    case RANGE: FERRY_RANGE(w->p, w->a, w->b); break;
    case CAPACITY: FERRY_CAPACITY(w->p, w->a, w->b); break;
    case STRIDED: FERRY_STRIDED(w->p, w->a, w->b, w->c); break;
    case JAGGED: FERRY_JAGGED(w->rows, w->a, w->p); break;
    case DEVICE_ONLY: FERRY_DEVICE_ONLY(w->p, w->a); break;
    case SIZE: FERRY_SIZE(w->a); break;
    case TAGGED: FERRY_TAGGED_REFERENCE(w->p, w->a); break;
    case TYPED: FERRY_TYPED(w->p, 1, w->a ? (&(ferry_type){4, (size_t)w->a, NULL, "odd"}) : NULL); break;
    case FIELD: FERRY_FIELD(w->a); break;
    }
}

static int some[4] = {1, 1, -2, 1};
#define WRONG(...) (&(Wrong){.p = some, .statement = __VA_ARGS__})
#define assert_bad(wrong, ...) assert_refused(Wrong, wrong, 1, FERRY_BAD_DESCRIPTION, __VA_ARGS__)

TEST(an_error_ends_with_the_statements_file_and_line) {
    char wanted[80];
    snprintf(wanted, sizeof wanted, "root->p: negative count -1 (test_errors.c:%d)", ARRAY_LINE);
    assert_bad(WRONG(ARRAY, -1), "^root");
    assert_string_equal(ferry_error(), wanted);
}

TEST(counts_that_overflow) {
    assert_bad(WRONG(ARRAY, LLONG_MAX), "^root->p: count 9223372036854775807 is too large", "overflow");
    assert_bad(WRONG(ARRAY, (1LL << 62) + 1), "too large");
    assert_bad(WRONG(SIZED, -4), "^root->p: count 18446744073709551612", "a negative number");
    assert_bad(WRONG(RANGE, LLONG_MIN, LLONG_MAX), "^root->p: ", "overflows");
    assert_bad(WRONG(CAPACITY, 1, LLONG_MAX), "^root->p: ", "too large");
    assert_bad(WRONG(STRIDED, LLONG_MAX, 1, 4), "^root->p: ", "overflow");
    assert_bad(WRONG(DEVICE_ONLY, LLONG_MAX), "^root->p: ", "too large");
    assert_refused(Vector, NEW(Vector, 1), SIZE_MAX / 8, FERRY_BAD_DESCRIPTION, "^root", "too large");
    assert_refused(Vector, NEW(Vector, 1), -1, FERRY_BAD_DESCRIPTION, "^root", "negative");
}

TEST(more_than_the_device_holds_is_refused_before_it_is_read) {
    const long long count = 1LL << 39;
    int *low = (int *)PAGE;
    assert_refused(Wrong, (&(Wrong){ARRAY, count, .p = low}), 1, FERRY_NO_DEVICE_MEMORY,
                   "^root->p: ", "device's memory", "a part at a time");
    assert_refused(Wrong, WRONG(DEVICE_ONLY, count), 1, FERRY_NO_DEVICE_MEMORY, "a part at a time");
}

TEST(each_statement_refuses_what_is_impossible) {
    assert_bad(WRONG(SPAN), "^root->p: negative count", "before the start pointer");
    assert_bad(WRONG(SPAN, .end = (int *)((uintptr_t)some + 6)), "^root->p: ", "not a whole number");
    assert_bad(WRONG(RANGE, 3, 1), "^root->p: negative count -2");
    assert_bad(WRONG(CAPACITY, 3, 2), "^root->p: the length 3 is above the capacity 2");
    assert_bad(WRONG(CAPACITY, -3, 2), "^root->p: negative count -3");
    assert_bad(WRONG(STRIDED, 2, 1, -1), "^root->p: negative count");
    assert_bad(WRONG(DEVICE_ONLY, -1), "^root->p: negative count -1");
    assert_bad(WRONG(SIZE, -8), "^root", "negative count -8");
    assert_bad(WRONG(TAGGED, 1 << 12), "^root->p: the mask 0x1000");
    assert_bad(WRONG(TYPED, 0), "^root->p: the type is NULL");
    assert_bad(WRONG(TYPED, 48), "^root->p: alignment 48");
    assert_bad(WRONG(TYPED, 1 << 20), "^root->p: alignment 1048576");
    assert_bad(WRONG(FIELD), "^root->a: FERRY_FIELD must stand inside a direction");
    assert_bad((&(Wrong){ARRAY, 1, .p = (int *)0xdeadbeefdeadbeec}),
               "^root->p: 0xdeadbeefdeadbeec is not a valid address", "pointer was set");
}

TEST(a_bad_row_is_named_by_its_index) {
    int *rows[4] = {some, some, some, some};
    assert_bad(WRONG(JAGGED, 4, .rows = rows), "^root->rows[2]: negative count -2");
    assert_bad(WRONG(JAGGED, -4, .rows = rows), "^root->rows: negative count -4");
    assert_bad((&(Wrong){JAGGED, 4, .rows = rows}), "^root->rows: the array of lengths is NULL");
    assert_fails(FERRY_UPLOAD_JAGGED(&the_copy, rows, 4, some, NULL), FERRY_BAD_DESCRIPTION,
                 "^root[2]: negative count -2");
    assert_fails(FERRY_UPLOAD_ROWS(&the_copy, rows, 4, -3, NULL), FERRY_BAD_DESCRIPTION, "negative count -3");
}

typedef struct Chain {
    struct Chain *left, *right;
    Vector vector;
    int *cursor;
} Chain;

FERRY_DESCRIBE(Chain, chain) {
    FERRY_OBJECT(Chain, chain->left);
    FERRY_OBJECT(Chain, chain->right);
    FERRY_MEMBER(Vector, chain->vector);
    FERRY_REFERENCE(chain->cursor);
}

TEST(a_long_path_is_folded_or_keeps_its_ends) {
    const size_t count = 100001;
    Chain *chain = NEW(Chain, count);
    for (size_t i = 1; i < count; i++) chain[i - 1].left = &chain[i];
    chain[count - 1].vector = (Vector){some, -1};
    assert_refused(Chain, chain, 1, FERRY_BAD_DESCRIPTION, "^root->left{100000 times}->vector.values: negative count");
    for (size_t i = 1; i < count; i += 2) chain[i] = (Chain){.right = &chain[i + 1]};
    assert_refused(Chain, chain, 1, FERRY_BAD_DESCRIPTION, "^root->left->right->left", " ... ",
                   "->left->right->vector.values: negative count");
}

TEST(a_reference_to_nothing) {
    Chain leaf = {.cursor = some + 3}, root = {.right = &leaf, .vector = {some, 2}};
    assert_refused(Chain, &root, 1, FERRY_BAD_POINTER, "^root->right->cursor: a reference to nothing",
                   "Describe what it points to", "FERRY_HOST_ONLY");
}

typedef Vector Careless;

FERRY_DESCRIBE(Careless, vector) {
    int *local = vector->values;
    FERRY_ARRAY(local, vector->count);
}

TEST(a_local_variable_is_no_pointer_of_the_graph) {
    Careless vectors[2] = {new_vector(2, 0), new_vector(2, 0)};
    assert_refused(Careless, vectors, 2, FERRY_BAD_DESCRIPTION, "^root[0]: local: this pointer is not inside the graph",
                   "Name the field itself");
}

TEST(a_pointer_that_a_kernel_turned_outside_keeps_its_host_value) {
    Chain leaf = {.vector = new_vector(2, 0)}, root = {.left = &leaf, .vector = new_vector(2, 0)};
    int *before = leaf.vector.values;
    Chain *device = UPLOAD(Chain, &root, 1);
    int *const outside[] = {(int *)8, before, (int *)((uintptr_t)device + 1000 * MIB), (int *)(UINTPTR_MAX - 3)};
    for (size_t i = 0; i < COUNT(outside); i++) {
        POKE(PEEK(device->left)->vector.values, outside[i]);
        POKE(PEEK(device->vector.values)[1], (int)i + 10);
        assert_fails(ferry_download(the_copy), FERRY_BAD_POINTER,
                     "^root->left->vector.values: a kernel set this pointer to 0x", "outside the copy", "FERRY_KEEP");
        assert_ptr_equal(leaf.vector.values, before);
        assert_int_equal(root.vector.values[1], i + 10);
    }
}

typedef struct {
    int *current, *next, *work;
} Buffers;

FERRY_DESCRIBE(Buffers, buffers) {
    FERRY_ARRAY(buffers->current, 4);
    FERRY_SCRATCH(FERRY_ARRAY(buffers->next, 4));
    FERRY_DEVICE_ONLY(buffers->work, 4);
}

TEST(a_swap_with_data_that_does_not_return_is_no_silent_loss) {
    Buffers buffers = {new_ints(5, 0), new_ints(5, 0), NULL}, *device = UPLOAD(Buffers, &buffers, 1);
    const Buffers copy = PEEK(*device);
    POKE(device->current, copy.work);
    assert_fails(ferry_download(the_copy), FERRY_BAD_POINTER, "^root->current: ", "device-only", "ferry_fetch");
    POKE(device->current, copy.next);
    POKE(device->next, copy.current);
    assert_fails(ferry_download(the_copy), FERRY_BAD_POINTER, "^root->current: ", "is not downloaded", "ferry_fetch");
}

TEST(a_range_does_not_send_a_pointer_that_left_the_graph) {
    Chain root = {.vector = new_vector(2, 0)}, *device = UPLOAD(Chain, &root, 1);
    const int *before = PEEK(device->vector.values);
    root.vector.values = some;
    assert_fails(ferry_update_range(the_copy, &root, sizeof root), FERRY_SHAPE_CHANGED,
                 "^root->vector.values: ", "FERRY_UPDATE");
    assert_ptr_equal(PEEK(device->vector.values), before);
}

SUITE(CASE(a_negative_count_is_named_by_its_path), CASE(the_first_mistake_is_named_however_many_threads_walk),
      CASE(an_error_ends_with_the_statements_file_and_line), CASE(counts_that_overflow),
      CASE(more_than_the_device_holds_is_refused_before_it_is_read), CASE(each_statement_refuses_what_is_impossible),
      CASE(a_bad_row_is_named_by_its_index), CASE(a_long_path_is_folded_or_keeps_its_ends),
      CASE(a_reference_to_nothing), CASE(a_local_variable_is_no_pointer_of_the_graph),
      CASE(a_pointer_that_a_kernel_turned_outside_keeps_its_host_value),
      CASE(a_swap_with_data_that_does_not_return_is_no_silent_loss),
      CASE(a_range_does_not_send_a_pointer_that_left_the_graph))
