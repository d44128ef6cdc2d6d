/* Automatic types in the other calls, and what linking libferry_auto does for descriptions. */
#include "auto/automatic.h"

struct point {
    float x, y;
};

struct unit {
    const char *name;
    float **rows, *bias;
    struct point *points;
    struct unit *next;
};

static float *new_floats(size_t count, float first) {
    float *values = NEW(float, count);
    for (size_t i = 0; i < count; i++) values[i] = first + (float)i;
    return values;
}

/* Each has 2 rows of 3 values and then 5 more: 11 in all. The rows of every second one lie in one block. */
static struct unit *new_units(size_t count) {
    struct unit *units = NEW(struct unit, count);
    for (size_t i = 0; i < count; i++) {
        units[i] = (struct unit){"unit", NEW(float *, 2), new_floats(5, 100 * (float)i), NEW(struct point, 3), NULL};
        units[i].rows[0] = new_floats(count > 3 || i % 2 ? 6 : 3, 10);
        units[i].rows[1] = count > 3 || i % 2 ? units[i].rows[0] + 3 : new_floats(3, 13);
    }
    return units;
}

static void assert_flat(const struct unit *units, size_t count, ferry_layout layout) {
    ferry_flat *flat;
    assert_ok(FERRY_FLATTEN_AUTO(&flat, units, count, float, layout, NULL));
    const ferry_flat_view view = ferry_flat_device(flat);
    assert_int_equal(view.value_count, count * 11);
    for (size_t i = 0; i < count; i++) {
        const float *values = view.values;
        assert_true(PEEK(values[ferry_flat_index(flat, &units[i].rows[1][2])]) == 15);
        assert_true(PEEK(values[ferry_flat_index(flat, &units[i].bias[4])]) == units[i].bias[4]);
    }
    ferry_flat_release(flat);
}

TEST(flat_layouts) {
    assert_flat(new_units(3), 3, FERRY_FLAT_JAGGED);
    struct unit *units = new_units(4);
    assert_flat(units, 4, FERRY_FLAT_INTERLEAVED);
    units[2].bias = units[1].bias + 2;
    ferry_flat *flat;
    assert_fails(FERRY_FLATTEN_AUTO(&flat, units, 4, float, FERRY_FLAT_JAGGED, NULL), FERRY_BAD_DESCRIPTION,
                 "bias: ", "its length is not known");
}

static ferry_status save_and_load(const void *root, size_t count, const ferry_type *saved, void *loaded,
                                  const ferry_type *wanted) {
    void *image;
    size_t bytes;
    assert_ok(ferry_save_memory(&image, &bytes, root, count, saved, NULL));
    const ferry_status status = ferry_load_memory(image, bytes, loaded, &count, wanted, NULL);
    free(image);
    return status;
}

TEST(a_loaded_image_keeps_the_lengths_of_its_blocks) {
    struct unit *units = new_units(3), *loaded, *again;
    const ferry_type *type = FERRY_TYPE_OF(units);
    assert_ok(save_and_load(units, 3, type, &loaded, type));
    assert_flat(loaded, 3, FERRY_FLAT_JAGGED);
    units[0].next = NEW(struct unit, 4) + 2;
    units[0].next[1].bias = units[2].bias + 1;
    assert_ok(TRY_AUTO(units, 3));
    const size_t bytes = ferry_count(the_copy).bytes;
    ferry_unload(loaded);
    assert_ok(save_and_load(units, 3, type, &loaded, type));
    assert_ok(save_and_load(loaded, 3, type, &again, type));
    ferry_unload(loaded);
    assert_string_equal(again[2].name, "unit");
    struct unit *device = UPLOAD_AUTO(again, 3);
    assert_int_equal(ferry_count(the_copy).bytes, bytes);
    assert_copied(PEEK(PEEK(device->next)[1].bias) - 1, units[2].bias, 5);
    release_the_copy();
    ferry_unload(again);
}

/* Three releases of one program's type. */
typedef struct {
    int count;
    float rate, decay;
    struct point *points;
} Saved;
typedef struct {
    int count;
    float decay, rate;
    struct point *points;
} Reordered;
typedef struct {
    int count, rate;
    float decay;
    struct point *points;
} Retyped;
FERRY_DESCRIBE(Saved, model) { FERRY_ARRAY(model->points, model->count); }
FERRY_DESCRIBE(Reordered, model) { FERRY_ARRAY(model->points, model->count); }
FERRY_DESCRIBE(Retyped, model) { FERRY_ARRAY(model->points, model->count); }

static ferry_type as_model(const ferry_type *type) {
    return (ferry_type){type->size, type->alignment, type->describe, "Model"};
}

TEST(an_image_is_refused_if_a_number_changed_its_place_or_kind) {
    const Saved saved = {2, 0.5f, 0.25f, NEW(struct point, 2)};
    const ferry_type types[] = {as_model(FERRY_TYPE(Saved)), as_model(FERRY_TYPE(Reordered)),
                                as_model(FERRY_TYPE(Retyped))};
    void *loaded;
    assert_fails(save_and_load(&saved, 1, &types[0], &loaded, &types[1]), FERRY_WRONG_TYPE, "rate");
    assert_fails(save_and_load(&saved, 1, &types[0], &loaded, &types[2]), FERRY_WRONG_TYPE, "rate");
    assert_ok(save_and_load(&saved, 1, &types[0], &loaded, &types[0]));
    ferry_unload(loaded);
}

static const ferry_type *later_type(bool holds_the_points) {
    struct point {
        float y, x;
    };
    struct path {
        struct point *points;
    };
    return holds_the_points ? FERRY_TYPE_OF((struct path *)NULL) : FERRY_TYPE_OF((struct point *)NULL);
}

TEST(so_it_is_if_a_struct_without_pointers_changed) {
    const struct path {
        struct point *points;
    } path = {NEW(struct point, 2)};
    void *loaded;
    assert_fails(save_and_load(&path, 1, FERRY_TYPE_OF(&path), &loaded, later_type(true)), FERRY_WRONG_TYPE,
                 "points->");
    assert_fails(save_and_load(path.points, 2, FERRY_TYPE_OF(path.points), &loaded, later_type(false)),
                 FERRY_WRONG_TYPE, "x");
}

typedef struct {
    size_t count;
    int *values;
    struct {
        int *cache[2];
    } inner;
} Row;
FERRY_DESCRIBE(Row, row) { FERRY_ARRAY(row->values, row->count); }

TEST(a_forgotten_pointer_is_named_by_its_field) {
    Row row = {2, new_ints(2, 0), {{NULL, new_ints(4, 0)}}};
    require(FERRY_UPLOAD(&the_copy, Row, &row, 1, NULL) != FERRY_OK, "it was not refused");
    require(strstr(ferry_error(), "inner.cache[1]"), "%s", ferry_error());
}

TEST(a_count_that_runs_past_its_allocation_is_refused) {
    Row *rows = NEW(Row, 3);
    rows[2] = (Row){.count = 6, .values = new_ints(5, 0)};
    assert_fails(FERRY_UPLOAD(&the_copy, Row, rows, 3, NULL), FERRY_BAD_DESCRIPTION, "^root[2].values: ", "allocation");
    rows[2].count = 5;
    assert_fails(FERRY_UPLOAD(&the_copy, Row, rows, 4, NULL), FERRY_BAD_DESCRIPTION, "^root", "allocation");
    assert_fails(FERRY_UPLOAD_AUTO(&the_copy, rows[2].values, 6, NULL), FERRY_BAD_DESCRIPTION, "^root", "allocation");
    UPLOAD(Row, rows, 3);
    rows[2].count = 6;
    assert_fails(ferry_update(the_copy), FERRY_BAD_DESCRIPTION, "^root[2].values: ", "allocation");
}

static void assert_says_freed(ferry_status status) {
    require(status != FERRY_OK && strstr(ferry_error(), "values: ") && strstr(ferry_error(), "freed"), "status %d: %s",
            status, ferry_error());
}

TEST(a_transfer_to_a_freed_block_is_refused) {
    for (size_t count = 10; count < 1000000; count *= 200) {
        Row row = {.count = count, .values = opaque(calloc(count, sizeof(int)))};
        UPLOAD(Row, &row, 1);
        free(opaque(row.values));
        assert_says_freed(ferry_download(the_copy));
        assert_says_freed(ferry_update(the_copy));
        require(ferry_download_range(the_copy, row.values, sizeof(int)) != FERRY_OK, "a range came down");
        release_the_copy();
        assert_says_freed(FERRY_UPLOAD(&the_copy, Row, &row, 1, NULL));
    }
}

typedef struct {
    const char *name;
    int **rows;
    int row_count, width;
} Sheet;

FERRY_DESCRIBE(Sheet, sheet) {
    FERRY_STRING(sheet->name);
    FERRY_ROWS(sheet->rows, sheet->row_count, sheet->width);
}

/* The mistake is in the last of many, since the first ones take a slower path. */
TEST(strings_and_tables_are_checked_against_the_allocator) {
    enum { SHEETS = 100 };
    Sheet *sheets = NEW(Sheet, SHEETS), *last = &sheets[SHEETS - 1];
    for (Sheet *sheet = sheets; sheet <= last; sheet++) {
        *sheet = (Sheet){memcpy(keep(5), "name", 5), NEW(int *, 3), 3, 2};
        for (int i = 0; i < 3; i++) sheet->rows[i] = new_ints(2, i);
    }
    const Sheet right = *last, *device = UPLOAD(Sheet, sheets, SHEETS);
    assert_copied(PEEK(device[SHEETS - 1].name), right.name, 5);
    assert_copied(PEEK(PEEK(device[SHEETS - 1].rows)[2]), right.rows[2], 2);
    release_the_copy();
    last->row_count = 4;
    assert_fails(TRY_AUTO(sheets, SHEETS), FERRY_BAD_DESCRIPTION, "^root[99].rows: ", "room for 3");
    *last = (Sheet){right.name, right.rows, 3, 3};
    assert_fails(TRY_AUTO(sheets, SHEETS), FERRY_BAD_DESCRIPTION, "^root[99].rows[0]: ", "room for 2");
    char *name = memcpy(opaque(malloc(900)), "name", 5);
    *last = (Sheet){name, right.rows, 3, 2};
    UPLOAD(Sheet, sheets, SHEETS);
    free(opaque(name));
    assert_fails(ferry_download(the_copy), FERRY_BAD_POINTER, "^root[99].name: ", "freed");
}

typedef struct Cell {
    struct Cell *next;
    size_t key;
} Cell;

FERRY_DESCRIBE(Cell, cell) { FERRY_OBJECT(Cell, cell->next); }

/* On a list of this length a scout runs ahead of the walk. */
TEST(a_long_list_is_checked_against_the_allocator) {
    enum { NODES = 20000, FREED = 15000 };
    struct node {
        struct node *next;
    } *first = NULL, *middle = NULL;
    Cell *cells = NULL, *freed = NULL;
    for (size_t i = NODES; i-- > 0;) {
        struct node *node = NEW(struct node, 1);
        Cell *cell = i == FREED ? freed = opaque(malloc(sizeof *cell)) : NEW(Cell, 1);
        *node = (struct node){first};
        *cell = (Cell){cells, i};
        first = node, cells = cell, middle = i == FREED ? node : middle;
    }
    UPLOAD_AUTO(first, 1);
    assert_int_equal(ferry_count(the_copy).pointers, NODES);
    assert_translated(middle->next);
    middle->next = NULL;
    assert_fails(ferry_download(the_copy), FERRY_SHAPE_CHANGED, "next");
    UPLOAD(Cell, cells, 1);
    free(opaque(freed));
    assert_fails(ferry_update(the_copy), FERRY_BAD_POINTER, "^root->next{15000 times}: ", "freed");
}

TEST(a_download_writes_only_what_a_kernel_changed) {
    struct job {
        int *results;
        struct application {
            int frames, *history;
        } *application;
    } job = {new_ints(4, 0), NEW(struct application, 1)};
    job.application->history = new_ints(3000, 0);
    struct job *device = UPLOAD_AUTO(&job, 1);
    for (int round = 1; round <= 2; round++) {
        POKE(PEEK(device->results)[1], 50 + round);
        job.application->frames = job.application->history[2999] = -round;
        assert_ok(ferry_download(the_copy));
        assert_true(job.results[1] == 50 + round && job.application->frames == -round);
        assert_int_equal(job.application->history[2999], -round);
    }
    job.results[1] = 7;
    assert_ok(ferry_download(the_copy));
    assert_int_equal(job.results[1], 7);
    assert_ok(TRY_AUTO(job.results, 4));
    job.results[1] = 8;
    assert_ok(ferry_download(the_copy));
    assert_int_equal(job.results[1], 8);
}

TEST(an_update_follows_the_allocator) {
    struct unit *units = new_units(2), *device = UPLOAD_AUTO(units, 2);
    units[1].bias = new_floats(500, 1);
    units[1].next = new_units(1);
    assert_ok(ferry_update(the_copy));
    assert_copied(PEEK(device[1].bias), units[1].bias, 500);
    assert_copied(PEEK(PEEK(PEEK(device[1].next)->rows)[1]), units[1].next->rows[1], 3);
    units[0].bias = new_floats(9, 2);
    assert_ok(ferry_update_objects(the_copy, units, 1, FERRY_TYPE_OF(units)));
    assert_copied(PEEK(device[0].bias), units[0].bias, 9);
}

static void first_function(void) {}

TEST(a_function_in_the_table_is_translated) {
    struct {
        void (*function)(void);
    } holder = {first_function};
    const ferry_function table = {first_function, (void (*)(void))0x7700};
    assert_ok(FERRY_UPLOAD_AUTO(&the_copy, &holder, 1, (&(ferry_options){.functions = &table, .function_count = 1})));
    assert_int_equal(PEEK(*(uintptr_t *)ferry_device(the_copy)), 0x7700);
}

SUITE(CASE(flat_layouts), CASE(a_loaded_image_keeps_the_lengths_of_its_blocks),
      CASE(an_image_is_refused_if_a_number_changed_its_place_or_kind),
      CASE(so_it_is_if_a_struct_without_pointers_changed), CASE(a_forgotten_pointer_is_named_by_its_field),
      CASE(a_count_that_runs_past_its_allocation_is_refused), CASE(a_transfer_to_a_freed_block_is_refused),
      CASE(strings_and_tables_are_checked_against_the_allocator), CASE(a_long_list_is_checked_against_the_allocator),
      CASE(a_download_writes_only_what_a_kernel_changed), CASE(an_update_follows_the_allocator),
      CASE(a_function_in_the_table_is_translated))
