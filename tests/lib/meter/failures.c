/* Fails the Nth allocation, and the Nth driver call, for every N: a clear error, no leak, and a library that works. */
#include "meter/meter.h"
#include "support/driver.h"
#include "support/forest.h"
#include "support/shapes.h"

#include <stdio.h>

/* It takes every path of a walk that allocates. */
typedef struct {
    Tree *tree;
    Link *pool;
    Vector *vectors;
    int **rows, *far, *work, *results, *view;
    void (*function)(void);
    size_t size, results_count;
} Everything;

enum { FAR = 1000000, UNKNOWN_ERROR = 999 };

FERRY_DESCRIBE(Everything, e) {
    FERRY_OBJECT(Tree, e->tree);
    FERRY_CAPACITY_OF(Link, e->pool, 2, 4);
    FERRY_ARRAY_OF(Vector, e->vectors, e->size);
    FERRY_ROWS(e->rows, e->size, 2);
    FERRY_RANGE(e->far, FAR, FAR + 2);
    FERRY_DEVICE_ONLY(e->work, 100);
    FERRY_OUT(FERRY_ARRAY(e->results, e->results_count));
    FERRY_STRIDED(e->view, 3, 1, 2);
    FERRY_FUNCTION(e->function);
}

static Everything *new_everything(size_t size) {
    Everything *e = NEW(Everything, 1);
    *e = (Everything){.tree = new_tree(size),
                      .pool = new_list(4),
                      .vectors = NEW(Vector, size),
                      .rows = NEW(int *, size),
                      .far = (int *)((uintptr_t)new_ints(2, 0) - FAR * sizeof(int)),
                      .results = new_ints(8 * size, 0),
                      .view = new_ints(5, 0),
                      .function = abort,
                      .size = size};
    int *values = new_ints(4 * size, 0);
    for (size_t i = 0; i < size; i++) {
        e->vectors[i] = (Vector){values + 4 * i, 1};
        e->rows[i] = values + 4 * (i * 7919 % size) + 1;
    }
    return e;
}

static bool is_intact(const Everything *e) {
    for (size_t i = 0; i < e->size; i++)
        if (e->tree[i].key != (long)i || (i % 2 && e->tree[i / 2].left != &e->tree[i]) ||
            e->vectors[i].values[0] != (int)(4 * i) || e->rows[i][1] != (int)(4 * (i * 7919 % e->size) + 2))
            return false;
    return true;
}

/* The second reshape has something to move: the results have grown. */
static ferry_status live_long(ferry_copy *copy, Everything *e) {
    int value = 0;
    ferry_status status = ferry_reshape(copy);
    if (status != FERRY_OK) return status;
    e->results_count++;
    if ((status = ferry_reshape(copy)) != FERRY_OK) e->results_count--;
    if (status == FERRY_OK) {
        e->results_count--;
        if ((status = FERRY_UPDATE(copy, Everything, e, 1)) != FERRY_OK) e->results_count++;
    }
    if (status == FERRY_OK) status = FERRY_DOWNLOAD(copy, Vector, e->vectors, 2);
    if (status == FERRY_OK) status = ferry_send(copy, &e->work, &(int){7}, sizeof value);
    if (status == FERRY_OK) status = ferry_fetch(copy, &e->work, &value, sizeof value);
    assert_true(status != FERRY_OK || value == 7);
    if (status == FERRY_OK) status = ferry_update_async(copy);
    if (status == FERRY_OK) status = ferry_download_range_async(copy, e->vectors, sizeof(Vector));
    const ferry_status later = ferry_wait(copy);
    return status != FERRY_OK ? status : later;
}

static ferry_status live_flat(Everything *e, ferry_layout layout) {
    ferry_flat *flat;
    ferry_status status = FERRY_FLATTEN(&flat, Vector, e->vectors, e->size, int, layout, NULL);
    assert_true(status == FERRY_OK || !flat);
    if (status == FERRY_OK) status = ferry_flat_update(flat);
    if (status == FERRY_OK) status = ferry_flat_download(flat);
    ferry_flat_release(flat);
    return status;
}

static const ferry_function functions[] = {{abort, ferry_trim}};

static ferry_status live_as_image(Everything *e, int verify) {
    const ferry_options *options = &(ferry_options){.verify = verify, .functions = functions, .function_count = 1};
    void *image, *loaded = NULL;
    size_t size;
    ferry_status status = ferry_save_memory(&image, &size, e, 1, FERRY_TYPE(Everything), options);
    if (status == FERRY_OK) status = ferry_load_memory(image, size, &loaded, NULL, FERRY_TYPE(Everything), options);
    assert_true(status == FERRY_OK ? is_intact(loaded) : !loaded);
    ferry_unload(loaded);
    free(image);
    return status;
}

/* A call that failed leaves the copy usable, unless it was sending a new shape. The failure's text is kept. */
static void assert_usable_or_ended(ferry_copy *copy, ferry_status failure) {
    char text[2048];
    snprintf(text, sizeof text, "%s", ferry_error());
    const ferry_status status = ferry_download(copy);
    if (status != FERRY_OK) assert_fails(status, FERRY_DEVICE_FAILED, "is no longer valid");
    assert_int_equal(ferry_set_error(failure, text), failure);
}

/* A copy's whole life, up to its first failure. Whatever succeeds must be right. */
static ferry_status live(Everything *e, int verify) {
    const ferry_options options = {.verify = verify, .reshape = 1, .functions = functions, .function_count = 1};
    const bool is_thorough = e->size < 100 || on_cpu(); /* a large life on the fake driver has thousands of steps */
    e->results_count = 8 * e->size - 1;
    ferry_copy *copy;
    ferry_status status = FERRY_UPLOAD(&copy, Everything, e, 1, &options);
    assert_true(status == FERRY_OK || !copy);
    if (status == FERRY_OK) status = ferry_download(copy);
    if (status == FERRY_OK) status = ferry_update(copy);
    if (status == FERRY_OK) status = ferry_update_range(copy, e->vectors, sizeof(Vector));
    if (status == FERRY_OK && is_thorough) status = live_long(copy, e);
    if (status == FERRY_OK) status = ferry_download(copy);
    if (status != FERRY_OK && copy) assert_usable_or_ended(copy, status);
    ferry_release(copy);
    if (status == FERRY_OK && is_thorough) status = live_flat(e, FERRY_FLAT_JAGGED);
    if (status == FERRY_OK && is_thorough) status = live_flat(e, FERRY_FLAT_INTERLEAVED);
    assert_true(is_intact(e));
    return status;
}

static void fail_each_allocation(ferry_status (*life)(Everything *, int), size_t size, int verify) {
    Everything *e = new_everything(size);
    long failures = 0;
    /* A large life has thousands of allocations, most of them alike. */
    for (long n = 1;; n += size < 100 ? 1 : 1 + n / 8) {
        restart_meter();
        meter.requests_to_failure = n;
        const ferry_status status = life(e, verify);
        const bool has_failed = atomic_exchange(&meter.requests_to_failure, 0) == 0;
        if (status != FERRY_OK) {
            require(has_failed && (status == FERRY_NO_MEMORY || status == FERRY_NO_DEVICE_MEMORY) &&
                        strstr(ferry_error(), "out of") && strstr(ferry_error(), "memory"),
                    "allocation %ld: status %d: %s", n, status, ferry_error());
            failures++;
        }
        ferry_trim();
        require(meter.held_bytes == 0, "allocation %ld: %ld bytes leaked", n, (long)meter.held_bytes);
        if (has_failed) continue;
        assert_true(failures > 3);
        return;
    }
}

TEST(each_allocation_of_a_small_copy) { fail_each_allocation(live, 5, 0); }
TEST(each_allocation_of_a_verified_copy) { fail_each_allocation(live, 5, 1); }
TEST(each_allocation_of_a_threaded_copy) { fail_each_allocation(live, 12000, 0); }

TEST(each_allocation_of_an_image) {
    fail_each_allocation(live_as_image, 5, 1);
    fail_each_allocation(live_as_image, 12000, 0);
}

TEST(each_allocation_while_an_error_is_named) {
    Net *swarm = new_swarm(300);
    swarm[299].NetLayer[1].Cell = -4;
    for (long n = 1, left = 0; left == 0; n++) {
        restart_meter();
        meter.requests_to_failure = n;
        const ferry_status status = FERRY_UPLOAD(&the_copy, Net, swarm, 300, NULL);
        left = atomic_exchange(&meter.requests_to_failure, 0);
        require(status != FERRY_OK, "allocation %ld: a negative count went through", n);
        assert_fails(status, status, status == FERRY_BAD_DESCRIPTION ? "negative count -4" : "memory");
        ferry_trim();
        require(meter.held_bytes == 0, "allocation %ld: %ld bytes leaked", n, (long)meter.held_bytes);
    }
}

static void assert_driver_is_as_found(long n, struct fake_usage idle) {
    void *context;
    assert_int_equal(cu.cuCtxGetCurrent(&context), 0);
    ferry_trim();
    const struct fake_usage now = fake_driver()->usage();
    require(!context && fake_driver()->capture_mode() == 0 && now.queued == 0 && now.pinned_bytes == 0 &&
                now.device_bytes == idle.device_bytes && now.events == idle.events && now.streams == idle.streams &&
                meter.held_bytes == 0,
            "call %ld, %s: something is left behind", n, fake_driver()->failed_call);
}

/* With `resets`, each life also sets the context up anew. */
static void fail_each_call(size_t size, bool resets) {
    if (on_cpu()) skip();
    set_variable("FERRY_DEVICE", "cuda:0");
    Everything *e = new_everything(size), *small = new_everything(5);
    assert_ok(live(e, 0));
    restart_meter();
    const struct fake_usage idle = fake_driver()->usage();
    long failures = 0;
    for (long n = 1, left = 0; left == 0; n++) {
        if (resets) assert_int_equal(cu.cuDevicePrimaryCtxReset_v2(0), 0);
        fake_driver()->failure = UNKNOWN_ERROR;
        fake_driver()->calls_to_failure = n;
        const ferry_status status = live(e, 0);
        left = fake_driver()->calls_to_failure;
        fake_driver()->calls_to_failure = 0;
        const bool is_unusable = strcmp(fake_driver()->failed_call, "cuDevicePrimaryCtxRetain") == 0;
        if (status != FERRY_OK)
            assert_fails(status, is_unusable ? FERRY_NO_DEVICE : FERRY_DEVICE_FAILED, "^cuda:0: could not ",
                         "the fake driver refused", "ferry doctor");
        failures += status != FERRY_OK;
        assert_ok(live(small, 0));
        assert_driver_is_as_found(n, idle);
    }
    assert_true(failures > 20);
}

#ifdef SANITIZED
enum { STEP_DIVISOR = 1 }; /* a check of the copy takes seconds */
#else
enum { STEP_DIVISOR = 6 };
#endif

/* A failure during the walk may be made up for after it, and then the copy must be right. */
static void fail_each_step_of_an_early_upload(bool in_driver) {
    struct forest forest =
        make_forest(&(struct forest_recipe){5 * MIB, 3000, {[EDGE_BYTES] = 1, [EDGE_BRANCH] = 1}, .heaps = 1}, 1);
    long successes = 0;
    for (long n = 1, left = 0; left == 0; n += 1 + n / STEP_DIVISOR) {
        restart_meter();
        if (in_driver) {
            fake_driver()->failure = UNKNOWN_ERROR;
            fake_driver()->calls_to_failure = n;
        } else {
            meter.requests_to_failure = n;
        }
        const ferry_status status = upload_forest(&the_copy, &forest, (ferry_options){0});
        left = in_driver ? fake_driver()->calls_to_failure : atomic_exchange(&meter.requests_to_failure, 0);
        if (in_driver) fake_driver()->calls_to_failure = 0;
        if (status != FERRY_OK) assert_fails(status, status, in_driver ? "the fake driver refused" : "memory");
        if (status == FERRY_OK) check_forest(the_copy, &forest);
        successes += status == FERRY_OK;
        release_the_copy();
        ferry_trim();
        require(meter.held_bytes == 0, "step %ld: %ld bytes leaked", n, (long)meter.held_bytes);
    }
    assert_true(successes > 1);
}

TEST(each_allocation_of_an_early_upload) { fail_each_step_of_an_early_upload(false); }

TEST(each_driver_call_of_an_early_upload) {
    if (on_cpu()) skip();
    set_variable("FERRY_DEVICE", "cuda:0");
    fail_each_step_of_an_early_upload(true);
}

TEST(each_driver_call_of_a_small_copy) { fail_each_call(5, false); }
TEST(each_driver_call_in_a_new_context) { fail_each_call(5, true); }
TEST(each_driver_call_of_a_pipelined_copy) { fail_each_call(12000, false); }

SUITE(CASE(each_allocation_of_a_small_copy), CASE(each_allocation_of_a_verified_copy),
      CASE(each_allocation_of_a_threaded_copy), CASE(each_allocation_of_an_image),
      CASE(each_allocation_while_an_error_is_named), CASE(each_driver_call_of_a_small_copy),
      CASE(each_driver_call_in_a_new_context), CASE(each_driver_call_of_a_pipelined_copy),
      CASE(each_allocation_of_an_early_upload), CASE(each_driver_call_of_an_early_upload))
