/* A copy follows the host, or refuses by name. Each case is a mistake that is easy to make. */
#include "support/shapes.h"

#include <sys/mman.h>

/* An array that the case can make unreadable, as if it had been freed. */
static Vector droppable_vector(int count) {
    Vector vector = {keep_pages((size_t)count * sizeof(int)), count};
    for (int i = 0; i < count; i++) vector.values[i] = i;
    return vector;
}

static void replace(Vector *vector, Vector replacement) {
    protect(vector->values, (size_t)vector->count * sizeof(int), PROT_NONE);
    *vector = replacement;
}

static void assert_device_has(const Vector *device, Vector expected) {
    assert_int_equal(PEEK(device->count), expected.count);
    assert_true(device_holds(PEEK(device->values), expected.values, (size_t)expected.count * sizeof(int)));
}

TEST(after_a_realloc_a_download_is_refused_and_an_update_follows) {
    for (int count = 16; count <= 1 << 20; count *= 256) {
        Vector vector = droppable_vector(count), *device = UPLOAD(Vector, &vector, 1);
        const Vector grown = new_vector(count + 1000, 7);
        replace(&vector, grown);
        assert_fails(ferry_download(the_copy), FERRY_SHAPE_CHANGED, "^root->values");
        assert_ptr_equal(vector.values, grown.values);
        assert_ok(ferry_update(the_copy));
        assert_ptr_equal(ferry_device(the_copy), device);
        assert_device_has(device, grown);
        POKE(PEEK(device->values)[count], -1);
        assert_ok(ferry_download(the_copy));
        assert_int_equal(vector.values[count], -1);
    }
}

/* A compiler may lay variables out like this. */
struct neighbours {
    int before[300];
    Vector roots[3];
    int after[500], apart[4], far[6];
};

static void join_neighbour(struct neighbours *host, size_t index, Vector neighbour, bool whole, const Vector *device) {
    for (int i = 0; i < neighbour.count; i++) neighbour.values[i] = (int)index * 1000 + i;
    host->roots[index] = neighbour;
    assert_ok(whole ? ferry_update(the_copy) : FERRY_UPDATE(the_copy, Vector, &host->roots[index], 1));
    assert_ptr_equal(ferry_device(the_copy), device);
    for (size_t i = 0; i < COUNT(host->roots); i++) assert_device_has(&device[i], host->roots[i]);
}

/* Blocks that touch make the upload take the sorted map. */
static void try_neighbours(struct neighbours *host, bool touch, bool whole) {
    int *values = new_ints(20, 0);
    host->roots[0] = (Vector){values, 4};
    host->roots[1] = (Vector){values + (touch ? 4 : 12), 4};
    host->roots[2] = (Vector){host->far, 6};
    const Vector *device = UPLOAD(Vector, host->roots, 3);
    for (int round = 0; round < 3; round++) {
        join_neighbour(host, 0, new_vector(5 + round, 0), whole, device);
        join_neighbour(host, 1, (Vector){host->before, 300}, whole, device);
        join_neighbour(host, 0, (Vector){host->after, round == 1 ? 504 : 500}, whole, device);
        assert_ptr_equal(PEEK(device[1].values) + 300, device);
        assert_ptr_equal(PEEK(device[0].values), device + 3);
        POKE(PEEK(device[0].values)[499], -round);
        assert_ok(ferry_download(the_copy));
        assert_int_equal(host->after[499], -round);
        join_neighbour(host, 1, new_vector(9, 0), whole, device);
    }
    release_the_copy();
}

TEST(variables_beside_the_root_may_join_the_graph) {
    static struct neighbours global;
    struct neighbours local = {0};
    for (int way = 0; way < 8; way++) try_neighbours(way & 1 ? &global : &local, way & 2, way & 4);
}

TEST(a_root_with_no_room_beside_it_moves_only_in_a_reshape) {
    struct neighbours *host = NEW(struct neighbours, 1);
    UPLOAD(Vector, host->roots, 3);
    host->roots[0] = (Vector){host->after, 500};
    assert_fails(ferry_update(the_copy), FERRY_SHAPE_CHANGED, "^root: the root has grown", "ferry_reshape");
    assert_ok(ferry_reshape(the_copy));
    assert_device_has(ferry_device(the_copy), host->roots[0]);
}

TEST(a_count_that_grew_does_not_run_into_the_next_array) {
    Vector vectors[] = {new_vector(64, 0), new_vector(64, 1000)};
    vectors[0].count = vectors[1].count = 4;
    Vector *device = UPLOAD(Vector, vectors, 2);
    int *second = PEEK(device[1].values);
    vectors[0].count = 40;
    assert_ok(ferry_update(the_copy));
    assert_device_has(&device[0], vectors[0]);
    assert_device_has(&device[1], vectors[1]);
    assert_ptr_equal(PEEK(device[1].values), second);
}

TEST(a_long_run_of_changes_does_not_grow) {
    enum { ROWS = 50 };
    Vector *rows = NEW(Vector, ROWS);
    int *pool = new_ints(400000, 0);
    for (size_t i = 0; i < ROWS; i++) rows[i] = (Vector){pool + 200 * i, 100};
    Vector *device = UPLOAD(Vector, rows, ROWS);
    size_t early = 0;
    for (int round = ROWS; round < 2000; round++) {
        rows[round % ROWS] = (Vector){pool + 200 * (size_t)round, 50 + round * 7 % 100};
        assert_ok(round % 3 ? FERRY_UPDATE(the_copy, Vector, &rows[round % ROWS], 1) : ferry_update(the_copy));
        assert_device_has(&device[round % ROWS], rows[round % ROWS]);
        if (round == 4 * ROWS) early = ferry_count(the_copy).device_bytes;
    }
    assert_in_range(ferry_count(the_copy).device_bytes, 0, 2 * early);
}

TEST(chosen_objects_move_and_the_others_stay) {
    enum { ROWS = 100 };
    Vector *rows = NEW(Vector, ROWS);
    for (int i = 0; i < ROWS; i++) rows[i] = i == 9 ? droppable_vector(4) : new_vector(4, i);
    Vector *device = UPLOAD(Vector, rows, ROWS);
    replace(&rows[9], new_vector(9, 0));
    rows[3] = new_vector(30, 5);
    rows[70].values[0] = rows[71].values[0] = -1;
    const Vector *chosen[] = {&rows[70], &rows[3]};
    assert_ok(FERRY_UPDATE_EACH(the_copy, Vector, chosen, 2));
    assert_device_has(&device[3], rows[3]);
    assert_device_has(&device[70], rows[70]);
    assert_int_equal(PEEK(PEEK(device[71].values)[0]), 71);
    POKE(PEEK(device[3].values)[29], -3);
    assert_ok(FERRY_DOWNLOAD(the_copy, Vector, &rows[2], 2));
    assert_int_equal(rows[3].values[29], -3);
    assert_int_equal(rows[71].values[0], -1);
    assert_fails(FERRY_DOWNLOAD(the_copy, Vector, &rows[8], 2), FERRY_SHAPE_CHANGED, "values");
}

typedef struct {
    int is_list;
    union {
        double number;
        double *list;
    } as;
    double *pool;
} Value;

FERRY_DESCRIBE(Value, value) {
    FERRY_ARRAY(value->pool, 4);
    if (value->is_list) FERRY_ARRAY(value->as.list, 2);
}

TEST(either_side_may_switch_a_union) {
    Value value = {0, {2.5}, NEW(double, 4)}, *device = UPLOAD(Value, &value, 1);
    POKE(device->is_list, 1);
    POKE(device->as.list, PEEK(device->pool) + 1);
    assert_ok(ferry_download(the_copy));
    assert_ptr_equal(value.as.list, value.pool + 1);
    value = (Value){0, {1.5}, value.pool};
    assert_ok(ferry_update(the_copy));
    assert_true(PEEK(device->as.number) == 1.5);
    value = (Value){1, {.list = value.pool}, value.pool};
    assert_ok(ferry_update(the_copy));
    assert_ptr_equal(PEEK(device->as.list), PEEK(device->pool));
}

typedef struct Parent {
    int count;
    struct Parent *children[4];
} Parent;

FERRY_DESCRIBE(Parent, parent) {
    for (int i = 0; i < parent->count; i++) FERRY_OBJECT(Parent, parent->children[i]);
}

TEST(a_child_that_a_kernel_put_in_an_unused_slot_comes_back) {
    Parent *a = NEW(Parent, 1), *b = NEW(Parent, 1), top = {2, {a, b}}, *device = UPLOAD(Parent, &top, 1);
    Parent *first = PEEK(device->children[0]);
    POKE(first->children[0], PEEK(device->children[1]));
    POKE(first->count, 1);
    POKE(device->count, 1);
    assert_ok(ferry_download(the_copy));
    assert_ptr_equal(a->children[0], b);
    assert_ok(ferry_download(the_copy));
}

enum { SHARED_ROWS = 300 };

typedef struct {
    int width, **rows;
} View;

FERRY_DESCRIBE(View, view) {
    int lengths[SHARED_ROWS];
    for (int i = 0; i < SHARED_ROWS; i++) lengths[i] = view->width;
    FERRY_JAGGED(view->rows, SHARED_ROWS, lengths);
}

TEST(parents_that_share_a_table_may_each_work_out_its_lengths) {
    int **rows = NEW(int *, SHARED_ROWS);
    for (int i = 0; i < SHARED_ROWS; i++) rows[i] = new_ints(32, i);
    for (int widest = 0; widest < 8; widest += 7) {
        View views[8];
        for (int i = 0; i < 8; i++) views[i] = (View){i == widest ? 32 : 2, rows};
        UPLOAD(View, views, 8);
        assert_non_null(ferry_device_of(the_copy, &rows[5][31]));
    }
}

typedef struct {
    int *values;
} Handle;

FERRY_DESCRIBE(Handle, handle) { FERRY_ARRAY(handle->values, 4); }

TEST(an_array_that_the_host_cannot_read_is_an_error) {
    Vector vector = new_vector(4, 0);
    ferry_copy *other;
    assert_ok(FERRY_UPLOAD(&other, Vector, &vector, 1, NULL));
    /* Device memory is mapped in pieces of 2 MiB. */
    char *pages = keep_pages(6 * MIB);
    protect(pages, 6 * MIB, PROT_NONE);
    Handle handle = {on_real_gpu() ? ferry_device_of(other, vector.values) : (int *)(pages + 3 * MIB)};
    const ferry_status status = FERRY_UPLOAD(&the_copy, Handle, &handle, 1, NULL);
    ferry_release(other);
    assert_fails(status, FERRY_BAD_POINTER, "^root->values", "FERRY_KEEP");
}

/* ---- Reshaping never guesses ---- */

TEST(a_reshape_sends_what_the_host_changed_in_an_array_that_grew_in_place) {
    Vector vector = {new_ints(16, 10), 3};
    (void)UPLOAD(Vector, &vector, 1);
    memmove(vector.values + 1, vector.values, (size_t)vector.count++ * sizeof(int));
    vector.values[0] = 5;
    assert_ok(ferry_reshape(the_copy));
    assert_device_has(ferry_device(the_copy), vector);
}

TEST(a_reshape_does_not_drop_results) {
    Vector vector = droppable_vector(8), *device = UPLOAD(Vector, &vector, 1);
    POKE(PEEK(device->values)[0], 42);
    replace(&vector, new_vector(4000, 0));
    assert_fails(ferry_reshape(the_copy), FERRY_SHAPE_CHANGED, "values");
    assert_int_equal(PEEK(PEEK(device->values)[0]), 42);
}

typedef struct {
    double step;
    long long balance;
    Vector vector;
} State;

FERRY_DESCRIBE(State, state) { FERRY_MEMBER(Vector, state->vector); }

TEST(a_reshape_does_not_mix_two_values_of_one_field) {
    State host = {0.5, 0, {new_ints(8, 0), 2}}, *device = UPLOAD(State, &host, 1);
    POKE(device->balance, (long long)1 << 40);
    host.balance = 5;
    host.vector.count = 4;
    assert_fails(ferry_reshape(the_copy), FERRY_SHAPE_CHANGED, "^root");
    assert_int_equal(PEEK(device->balance), (long long)1 << 40);
    host.balance = 0;
    host.step = 0.25;
    assert_ok(ferry_reshape(the_copy));
    device = ferry_device(the_copy);
    assert_true(PEEK(device->step) == 0.25);
    assert_int_equal(PEEK(device->balance), (long long)1 << 40);
    assert_device_has(&device->vector, host.vector);
}

typedef struct Pair {
    struct Pair *next, *previous;
    int *input, *output;
    char *name;
} Pair;

FERRY_DESCRIBE(Pair, pair) {
    FERRY_OBJECT(Pair, pair->next);
    FERRY_OBJECT(Pair, pair->previous);
    FERRY_ARRAY(pair->input, 2);
    FERRY_OUT(FERRY_ARRAY(pair->output, 2));
    FERRY_STRING(pair->name);
}

TEST(an_update_of_one_object_frees_a_cycle_that_it_drops) {
    Pair *root = NEW(Pair, 2), *first = NEW(Pair, 2), *second = NEW(Pair, 2), *kept = NEW(Pair, 2);
    int *values = new_ints(2, 99);
    *root = (Pair){.next = first, .previous = kept};
    *first = (Pair){.next = second, .input = values};
    *second = (Pair){.next = kept, .previous = first};
    Pair *device = UPLOAD(Pair, root, 1);
    root->next = NULL;
    assert_ok(FERRY_UPDATE(the_copy, Pair, root, 1));
    assert_null(ferry_device_of(the_copy, first));
    assert_int_equal(ferry_count(the_copy).bytes, 2 * sizeof(Pair));
    root->output = values;
    assert_ok(FERRY_UPDATE(the_copy, Pair, root, 1));
    assert_int_equal(PEEK(PEEK(device->output)[0]), 0);
    POKE(PEEK(device->output)[0], 7);
    assert_ok(ferry_update(the_copy));
    assert_int_equal(PEEK(PEEK(device->output)[0]), 7);
}

TEST(an_object_that_its_own_update_unlinks_is_dropped) {
    Pair *root = NEW(Pair, 2), *first = NEW(Pair, 2), *second = NEW(Pair, 2);
    root->next = second->previous = first;
    first->next = second;
    UPLOAD(Pair, root, 1);
    root->next = NULL;
    assert_ok(ferry_update_each(the_copy, (const void *[]){root, second}, 2, FERRY_TYPE(Pair)));
    assert_int_equal(ferry_count(the_copy).bytes, sizeof(Pair));
}

/* Each block has room to spare, since one that touches a kept block is kept with it. */
TEST(a_cycle_that_another_object_holds_stays) {
    Pair *roots = NEW(Pair, 3), *first = NEW(Pair, 2), *second = NEW(Pair, 2);
    roots[0].next = second->previous = first;
    roots[1].next = first->next = second;
    UPLOAD(Pair, roots, 2);
    const void *twin = ferry_device_of(the_copy, first);
    roots[0].next = NULL;
    assert_ok(FERRY_UPDATE(the_copy, Pair, &roots[0], 1));
    assert_ptr_equal(ferry_device_of(the_copy, first), twin);
    roots[1].next = NULL;
    assert_ok(FERRY_UPDATE(the_copy, Pair, &roots[1], 1));
    assert_null(ferry_device_of(the_copy, first));
}

TEST(a_string_comes_back_at_each_length_that_a_kernel_gives_it) {
    static const char *const texts[] = {"Jello", "ab", "abcde", "", "vwxy", "vwxyz"};
    for (int is_part = 0; is_part < 2; is_part++) {
        Pair literal = {.name = (char *)(uintptr_t)"fixed"},
             pair = {.next = &literal, .name = memcpy(keep(16), "hello", 6)};
        char *text = PEEK(UPLOAD(Pair, &pair, 1)->name);
        for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
            device_write(text, texts[i], strlen(texts[i]) + 1);
            assert_ok(is_part ? FERRY_DOWNLOAD(the_copy, Pair, &pair, 1) : ferry_download(the_copy));
            assert_string_equal(pair.name, texts[i]);
        }
        release_the_copy();
    }
}

TEST(a_count_that_a_kernel_raised_past_its_array_is_not_blamed_on_the_host) {
    Vector vector = new_vector(4, 0), *device = UPLOAD(Vector, &vector, 1);
    POKE(device->count, 40);
    assert_ok(ferry_download(the_copy));
    assert_fails(ferry_download(the_copy), FERRY_SHAPE_CHANGED, "^root->values", "A kernel set a count");
}

SUITE(CASE(a_root_with_no_room_beside_it_moves_only_in_a_reshape), CASE(variables_beside_the_root_may_join_the_graph),
      CASE(an_object_that_its_own_update_unlinks_is_dropped), CASE(an_update_of_one_object_frees_a_cycle_that_it_drops),
      CASE(a_cycle_that_another_object_holds_stays), CASE(a_string_comes_back_at_each_length_that_a_kernel_gives_it),
      CASE(a_count_that_a_kernel_raised_past_its_array_is_not_blamed_on_the_host),
      CASE(after_a_realloc_a_download_is_refused_and_an_update_follows),
      CASE(a_count_that_grew_does_not_run_into_the_next_array), CASE(a_long_run_of_changes_does_not_grow),
      CASE(chosen_objects_move_and_the_others_stay), CASE(either_side_may_switch_a_union),
      CASE(a_child_that_a_kernel_put_in_an_unused_slot_comes_back),
      CASE(parents_that_share_a_table_may_each_work_out_its_lengths),
      CASE(an_array_that_the_host_cannot_read_is_an_error),
      CASE(a_reshape_sends_what_the_host_changed_in_an_array_that_grew_in_place), CASE(a_reshape_does_not_drop_results),
      CASE(a_reshape_does_not_mix_two_values_of_one_field))
