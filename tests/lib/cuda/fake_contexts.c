/* The CUDA device beside the caller's own contexts, other GPUs and resets, on new and old drivers. */
#include "support/driver.h"
#include "support/forest.h"
#include "support/shapes.h"

enum { NON_BLOCKING = 1, OUT_OF_MEMORY = 2, DEVICE_UNAVAILABLE = 46 };
#define LEGACY_STREAM ((void *)1)
#define PER_THREAD_STREAM ((void *)2)

static bool is_active(int gpu) {
    unsigned flags;
    int active;
    assert_int_equal(cu.cuDevicePrimaryCtxGetState(gpu, &flags, &active), 0);
    return active;
}

static void launch_store(void *stream, const Vector *vector, int value) {
    fake_driver()->launch(stream, ferry_device_of(the_copy, vector->values), &value, sizeof value);
}

static void assert_download_returns_at_once(const Vector *vector, int expected) {
    const struct fake_usage before = fake_driver()->usage();
    assert_ok(ferry_download_async(the_copy));
    assert_int_equal(fake_driver()->usage().context_waits, before.context_waits);
    assert_ok(ferry_wait(the_copy));
    assert_int_equal(vector->values[0], expected);
    assert_int_equal(fake_driver()->usage().busy_waits, before.busy_waits);
    assert_int_equal(fake_driver()->usage().events, before.events);
}

TEST(every_kind_of_stream_is_waited_for_in_the_callers_own_context) {
    void *own, *stream, *current;
    assert_int_equal(cu.cuCtxCreate_v2(&own, 0, 0), 0);
    assert_int_equal(cu.cuStreamCreate(&stream, NON_BLOCKING), 0);
    void *given[] = {NULL, stream, PER_THREAD_STREAM, LEGACY_STREAM};
    for (size_t i = 0; i < COUNT(given); i++) {
        Vector vector = new_vector(4, 0);
        UPLOAD_WITH(Vector, &vector, 1, &(ferry_options){.stream = given[i]});
        launch_store(given[i] ? given[i] : stream, &vector, 7);
        assert_ok(ferry_download(the_copy));
        assert_int_equal(vector.values[0], 7);
        launch_store(given[i] ? given[i] : stream, &vector, 8);
        assert_download_returns_at_once(&vector, 8);
        release_the_copy();
    }
    assert_int_equal(cu.cuCtxGetCurrent(&current), 0);
    assert_ptr_equal(current, own);
    assert_int_equal(cu.cuCtxDestroy_v2(own), 0);
}

TEST(an_asynchronous_call_returns_at_once_while_another_gpu_is_current) {
    Vector vector = new_vector(4, 0);
    UPLOAD(Vector, &vector, 1);
    enter_context();
    launch_store(NULL, &vector, 7);
    leave_context();
    void *second;
    assert_int_equal(cu.cuDevicePrimaryCtxRetain(&second, 1), 0);
    assert_int_equal(cu.cuCtxPushCurrent_v2(second), 0);
    assert_download_returns_at_once(&vector, 7);
    assert_int_equal(cu.cuCtxPopCurrent_v2(&second), 0);
    assert_int_equal(cu.cuDevicePrimaryCtxRelease_v2(1), 0);
}

TEST(each_lasting_fault_is_a_failed_kernel) {
    const int faults[] = {226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721};
    for (size_t i = 0; i < COUNT(faults); i++) {
        Vector vector = new_vector(4, 0);
        UPLOAD(Vector, &vector, 1);
        enter_context();
        fake_driver()->launch_fault(NULL, faults[i]);
        leave_context();
        assert_fails(ferry_download(the_copy), FERRY_KERNEL_FAILED, "a kernel failed");
        release_the_copy();
        assert_fails(FERRY_UPLOAD(&the_copy, Vector, &vector, 1, &(ferry_options){.device = "auto"}),
                     FERRY_KERNEL_FAILED, "a kernel failed");
        assert_int_equal(cu.cuDevicePrimaryCtxReset_v2(0), 0);
    }
}

TEST(cleaning_up_after_a_reset_does_not_start_the_context_again) {
    Vector vector = new_vector(4, 0);
    UPLOAD(Vector, &vector, 1);
    assert_int_equal(cu.cuDevicePrimaryCtxReset_v2(0), 0);
    assert_fails(ferry_download(the_copy), FERRY_DEVICE_FAILED, "the device was reset");
    release_the_copy();
    ferry_trim();
    assert_false(is_active(0));
}

TEST(trim_lets_go_of_a_context_that_holds_no_copy) {
    Vector vector = new_vector(4, 0);
    for (int life = 0; life < 2; life++) {
        UPLOAD_WITH(Vector, &vector, 1, &(ferry_options){.device = "cuda:1"});
        ferry_trim();
        assert_ok(ferry_download(the_copy));
        release_the_copy();
        ferry_trim();
        assert_false(is_active(1));
    }
    UPLOAD(Vector, &vector, 1);
    release_the_copy();
    ferry_trim();
    const struct fake_usage left = fake_driver()->usage();
    assert_int_equal(left.device_bytes + left.pinned_bytes + left.events + left.streams, 0);
}

TEST(a_capture_that_the_wait_ended_is_explained) {
    Vector vector = new_vector(4, 0);
    void *stream, *graph;
    UPLOAD(Vector, &vector, 1);
    enter_context();
    assert_int_equal(cu.cuStreamCreate(&stream, NON_BLOCKING), 0);
    assert_int_equal(cu.cuStreamBeginCapture_v2(stream, 0), 0);
    assert_fails(ferry_download(the_copy), FERRY_BAD_ARGUMENT, "has ended that capture", "options.stream");
    assert_int_not_equal(cu.cuStreamEndCapture(stream, &graph), 0);
    leave_context();
}

TEST(a_release_waits_and_leaves_any_capture_alone) {
    Vector vector = new_vector(4, 0);
    void *captured, *busy, *graph;
    UPLOAD(Vector, &vector, 1);
    enter_context();
    assert_int_equal(cu.cuStreamCreate(&captured, NON_BLOCKING) | cu.cuStreamCreate(&busy, NON_BLOCKING), 0);
    launch_store(busy, &vector, 7);
    assert_int_equal(cu.cuStreamBeginCapture_v2(captured, 0), 0);
    release_the_copy();
    assert_int_equal(fake_driver()->usage().queued, 0);
    assert_int_equal(cu.cuStreamEndCapture(captured, &graph), 0);
    leave_context();
}

TEST(so_does_the_release_of_a_copy_in_several_segments) {
    struct forest forest = make_forest(&(struct forest_recipe){8 * MIB, 1, {[EDGE_BRANCH] = 1}, .heaps = 1}, 1);
    void *captured, *graph;
    const size_t before = fake_driver()->usage().allocations;
    assert_ok(upload_forest(&the_copy, &forest, (ferry_options){.threads = 1}));
    assert_true(fake_driver()->usage().allocations > before + 3);
    enter_context();
    assert_int_equal(cu.cuStreamCreate(&captured, NON_BLOCKING), 0);
    assert_int_equal(cu.cuStreamBeginCapture_v2(captured, 0), 0);
    release_the_copy();
    assert_int_equal(cu.cuStreamEndCapture(captured, &graph), 0);
    leave_context();
}

TEST(with_a_stream_nothing_waits_for_another_one) {
    Vector bystander = new_vector(4, 0), large = {keep_pages(12 * MIB), 3 * MIB},
           pair[] = {new_vector(3, 0), new_vector(3, 3)};
    void *mine, *other;
    ferry_trim();
    UPLOAD(Vector, &bystander, 1);
    enter_context();
    assert_int_equal(cu.cuStreamCreate(&mine, NON_BLOCKING) | cu.cuStreamCreate(&other, NON_BLOCKING), 0);
    launch_store(other, &bystander, 7);
    const ferry_options options = {.stream = mine};
    ferry_copy *copies[12];
    for (size_t i = 0; i < COUNT(copies); i++)
        assert_ok(FERRY_UPLOAD(&copies[i], Vector, i < 4 ? &large : pair, 1, &options));
    for (size_t i = 0; i < COUNT(copies); i++) ferry_release(copies[i]);
    ferry_flat *flat;
    assert_ok(FERRY_FLATTEN(&flat, Vector, pair, 2, int, FERRY_FLAT_INTERLEAVED, &options));
    assert_true(device_holds(ferry_flat_device(flat).values, (int[]){0, 3, 1, 4, 2, 5}, 6 * sizeof(int)));
    pair[1].values[1] = 0;
    assert_ok(ferry_flat_download(flat));
    assert_int_equal(pair[1].values[1], 4);
    ferry_flat_release(flat);
    assert_int_equal(fake_driver()->usage().queued, 1);
    leave_context();
}

TEST(only_a_program_that_goes_on_pins_a_large_ring) {
    Vector vector = {keep_pages(20 * MIB), 5 * MIB};
    ferry_trim();
    UPLOAD(Vector, &vector, 1);
    assert_ok(ferry_download(the_copy));
    assert_in_range(fake_driver()->usage().pinned_bytes, 1, 3 * MIB);
    assert_ok(ferry_download(the_copy));
    assert_in_range(fake_driver()->usage().pinned_bytes, 20 * MIB, 40 * MIB);
}

/* This comes last, since the library stays with the GPU that it found. */
TEST(a_gpu_that_cannot_be_used_is_passed_over) {
    Vector vector = new_vector(4, 0);
    fake_driver()->retain_errors[0] = DEVICE_UNAVAILABLE;
    fake_driver()->retain_errors[1] = OUT_OF_MEMORY;
    UPLOAD_WITH(Vector, &vector, 1, &(ferry_options){.device = "auto"});
    assert_string_equal(ferry_device_name(the_copy), "cpu");
    release_the_copy();
    assert_fails(FERRY_UPLOAD(&the_copy, Vector, &vector, 1, NULL), FERRY_NO_DEVICE, "could not open its context",
                 "full or in use");
    fake_driver()->retain_errors[1] = 0;
    assert_fails(FERRY_UPLOAD(&the_copy, Vector, &vector, 1, &(ferry_options){.device = "cuda:0"}), FERRY_NO_DEVICE,
                 "^cuda:0");
    for (int i = 0; i < 2; i++) {
        UPLOAD_WITH(Vector, &vector, 1, &(ferry_options){.device = i ? "cuda" : "auto"});
        assert_string_equal(ferry_device_name(the_copy), "cuda:1");
        fake_driver()->retain_errors[0] = 0;
    }
}

SUITE(CASE(every_kind_of_stream_is_waited_for_in_the_callers_own_context),
      CASE(an_asynchronous_call_returns_at_once_while_another_gpu_is_current),
      CASE(each_lasting_fault_is_a_failed_kernel), CASE(cleaning_up_after_a_reset_does_not_start_the_context_again),
      CASE(trim_lets_go_of_a_context_that_holds_no_copy), CASE(a_capture_that_the_wait_ended_is_explained),
      CASE(a_release_waits_and_leaves_any_capture_alone), CASE(so_does_the_release_of_a_copy_in_several_segments),
      CASE(with_a_stream_nothing_waits_for_another_one), CASE(only_a_program_that_goes_on_pins_a_large_ring),
      CASE(a_gpu_that_cannot_be_used_is_passed_over))
