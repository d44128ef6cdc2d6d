/* The CUDA device's ordering, contexts and memory, seen from inside the fake driver. */
#include "support/driver.h"
#include "support/shapes.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NON_BLOCKING = 1, ILLEGAL_ADDRESS = 700 };

static void *new_stream(unsigned flags) {
    void *stream;
    enter_context();
    assert_int_equal(cu.cuStreamCreate(&stream, flags), 0);
    leave_context();
    return stream;
}

static void launch_store(void *stream, int *device, int value) {
    enter_context();
    fake_driver()->launch(stream, device, &value, sizeof value);
    leave_context();
}

static void *current_context(void) {
    void *context;
    assert_int_equal(cu.cuCtxGetCurrent(&context), 0);
    return context;
}

static int *upload_vector(Vector *vector, void *stream) {
    UPLOAD_WITH(Vector, vector, 1, &(ferry_options){.stream = stream});
    return ferry_device_of(the_copy, vector->values);
}

TEST(without_a_stream_calls_wait_for_every_stream) {
    Vector vector = new_vector(4, 0);
    int *device = upload_vector(&vector, NULL);
    void *stream = new_stream(NON_BLOCKING);
    assert_int_equal(fake_driver()->usage().queued, 0);
    launch_store(stream, device, 7);
    assert_ok(ferry_download(the_copy));
    assert_int_equal(vector.values[0], 7);
    launch_store(stream, device, 8);
    assert_ok(ferry_update(the_copy));
    assert_int_equal(fake_driver()->usage().queued, 0);
    assert_int_equal(PEEK(*device), 7);
    launch_store(stream, device, 9);
    release_the_copy();
    assert_int_equal(fake_driver()->usage().queued, 0);
}

TEST(with_a_stream_calls_wait_for_that_one_alone) {
    Vector vector = new_vector(4, 0), bystander = new_vector(4, 0);
    ferry_copy *other;
    assert_ok(FERRY_UPLOAD(&other, Vector, &bystander, 1, NULL));
    void *stream = new_stream(NON_BLOCKING);
    int *device = upload_vector(&vector, stream);
    launch_store(new_stream(NON_BLOCKING), ferry_device_of(other, bystander.values), 1);
    launch_store(stream, device, 7);
    assert_ok(ferry_download_range(the_copy, vector.values, sizeof(int)));
    assert_int_equal(vector.values[0], 7);
    launch_store(stream, device, 8);
    assert_ok(ferry_update(the_copy));
    assert_int_equal(PEEK(*device), 7);
    launch_store(stream, device, 9);
    release_the_copy();
    assert_int_equal(fake_driver()->usage().queued, 1);
    ferry_release(other);
}

TEST(a_later_transfer_follows_earlier_kernels_and_not_later_ones) {
    void *stream = new_stream(NON_BLOCKING);
    for (int gives_stream = 0; gives_stream < 2; gives_stream++) {
        Vector vector = new_vector(4, 0);
        int *device = upload_vector(&vector, gives_stream ? stream : NULL);
        launch_store(stream, device, 7);
        assert_ok(ferry_download_range_async(the_copy, vector.values, sizeof(int)));
        launch_store(stream, device + 3, 8);
        assert_ok(ferry_wait(the_copy));
        assert_int_equal(vector.values[0], 7);
        assert_int_equal(fake_driver()->usage().queued, 1);
        vector.values[3] = 9;
        assert_ok(ferry_update_async(the_copy));
        assert_ok(ferry_wait(the_copy));
        assert_int_equal(PEEK(device[3]), 9);
    }
}

TEST(a_fault_before_a_later_transfer_is_reported_by_the_wait) {
    Vector vector = {keep_pages(PAGE), 4};
    upload_vector(&vector, NULL);
    protect(vector.values, PAGE, PROT_READ);
    enter_context();
    fake_driver()->launch_fault(NULL, ILLEGAL_ADDRESS);
    leave_context();
    assert_ok(ferry_download_async(the_copy));
    assert_fails(ferry_wait(the_copy), FERRY_KERNEL_FAILED, "^cuda:0: a kernel failed");
    release_the_copy();
    assert_int_equal(cu.cuDevicePrimaryCtxReset_v2(0), 0);
}

TEST(a_fault_is_reported_before_any_host_byte_changes) {
    Vector vector = {keep_pages(4 * MIB), MIB};
    upload_vector(&vector, NULL);
    protect(vector.values, 4 * MIB, PROT_READ);
    enter_context();
    fake_driver()->launch_fault(NULL, ILLEGAL_ADDRESS);
    leave_context();
    assert_fails(ferry_download(the_copy), FERRY_KERNEL_FAILED, "^cuda:0: a kernel failed",
                 "CUDA_ERROR_ILLEGAL_ADDRESS", "FERRY_VERIFY=1", "restart");
    assert_fails(ferry_update(the_copy), FERRY_KERNEL_FAILED, "a kernel failed");
    release_the_copy();
    assert_fails(FERRY_UPLOAD(&the_copy, Vector, &vector, 1, NULL), FERRY_KERNEL_FAILED, "a kernel failed");
    assert_int_equal(cu.cuDevicePrimaryCtxReset_v2(0), 0);
    assert_true(device_is_zero(upload_vector(&vector, NULL), 4 * MIB));
}

TEST(a_reset_ends_old_copies_and_spares_new_ones) {
    Vector vector = new_vector(100, 0);
    ferry_copy *old;
    assert_ok(FERRY_UPLOAD(&old, Vector, &vector, 1, &(ferry_options){.stream = new_stream(0)}));
    upload_vector(&vector, NULL);
    release_the_copy();
    assert_int_equal(cu.cuDevicePrimaryCtxReset_v2(0), 0);
    int *device = upload_vector(&vector, NULL);
    assert_fails(ferry_download(old), FERRY_DEVICE_FAILED, "the device was reset", "upload again");
    ferry_release(old);
    ferry_trim();
    assert_int_equal(PEEK(device[99]), 99);
}

static void assert_capture_is_refused(void *captured, void *given) {
    Vector vector = new_vector(4, 0);
    upload_vector(&vector, given);
    void *graph;
    enter_context();
    assert_int_equal(cu.cuStreamBeginCapture_v2(captured, 0), 0);
    assert_fails(ferry_update(the_copy), FERRY_BAD_ARGUMENT, "graph capture", "cudaStreamEndCapture");
    assert_fails(ferry_download(the_copy), FERRY_BAD_ARGUMENT, "graph capture");
    assert_fails(ferry_download_async(the_copy), FERRY_BAD_ARGUMENT, "graph capture");
    release_the_copy();
    if (given)
        assert_fails(FERRY_UPLOAD(&the_copy, Vector, &vector, 1, &(ferry_options){.stream = given}), FERRY_BAD_ARGUMENT,
                     "graph capture");
    assert_int_equal(cu.cuStreamEndCapture(captured, &graph), 0);
    leave_context();
}

TEST(a_stream_under_capture_is_refused_and_the_capture_survives) {
    void *stream = new_stream(0);
    ferry_trim();
    const size_t before = fake_driver()->usage().device_bytes;
    assert_capture_is_refused(stream, stream);
    assert_capture_is_refused(stream, NULL);
    ferry_trim();
    assert_int_equal(fake_driver()->usage().device_bytes, before);
}

TEST(a_capture_on_another_stream_is_not_spoiled) {
    void *captured = new_stream(NON_BLOCKING), *graph;
    Vector vector = new_vector(4, 0);
    ferry_trim();
    enter_context();
    assert_int_equal(cu.cuStreamBeginCapture_v2(captured, 0), 0);
    upload_vector(&vector, new_stream(NON_BLOCKING));
    assert_ok(ferry_download(the_copy));
    release_the_copy();
    assert_int_equal(cu.cuStreamEndCapture(captured, &graph), 0);
    leave_context();
    assert_int_equal(fake_driver()->capture_mode(), 0);
}

TEST(the_callers_context_stays_current_and_is_waited_for) {
    Vector vector = new_vector(4, 0);
    upload_vector(&vector, NULL);
    assert_null(current_context());
    void *own;
    assert_int_equal(cu.cuCtxCreate_v2(&own, 0, 0), 0);
    fake_driver()->launch(NULL, upload_vector(&vector, NULL), &(int){7}, sizeof(int));
    assert_ok(ferry_download(the_copy));
    assert_int_equal(vector.values[0], 7);
    release_the_copy();
    ferry_trim();
    assert_ptr_equal(current_context(), own);
    assert_int_equal(cu.cuCtxDestroy_v2(own), 0);
    assert_null(current_context());
}

TEST(cuda_means_the_current_gpu_and_a_copy_stays_on_its_own) {
    Vector vector = new_vector(4, 0);
    void *second;
    assert_int_equal(cu.cuDevicePrimaryCtxRetain(&second, 1), 0);
    assert_int_equal(cu.cuCtxPushCurrent_v2(second), 0);
    UPLOAD_WITH(Vector, &vector, 1, &(ferry_options){.device = "cuda:0"});
    assert_string_equal(ferry_device_name(the_copy), "cuda:0");
    fake_driver()->launch(NULL, upload_vector(&vector, NULL), &(int){7}, sizeof(int));
    assert_string_equal(ferry_device_name(the_copy), "cuda:1");
    assert_int_equal(cu.cuCtxPopCurrent_v2(&second), 0);
    assert_ok(ferry_download(the_copy));
    assert_int_equal(vector.values[0], 7);
    release_the_copy();
    assert_fails(FERRY_UPLOAD(&the_copy, Vector, &vector, 1, &(ferry_options){.device = "cuda:2"}), FERRY_NO_DEVICE,
                 "^cuda:2: no such device", "has 2", "\"cuda:0\" to \"cuda:1\"");
}

TEST(blocks_are_reused_until_trim) {
    Vector vector = new_vector(10000, 0);
    upload_vector(&vector, NULL);
    release_the_copy();
    ferry_trim();
    const struct fake_usage trimmed = fake_driver()->usage();
    assert_int_equal(trimmed.pinned_bytes, 0);
    assert_in_range(trimmed.device_bytes, 0, KIB);
    upload_vector(&vector, NULL);
    const struct fake_usage first = fake_driver()->usage();
    for (int i = 0; i < 20; i++) upload_vector(&vector, NULL);
    assert_int_equal(fake_driver()->usage().allocations, first.allocations);
    assert_int_equal(fake_driver()->usage().retains, first.retains);
    assert_int_equal(fake_driver()->usage().events, first.events);
}

TEST(the_ring_and_the_cache_of_blocks_are_bounded) {
    Vector vector = {keep_pages(100 * MIB), 25 * MIB};
    upload_vector(&vector, NULL);
    assert_in_range(fake_driver()->usage().pinned_bytes, 1, 64 * MIB);
    release_the_copy();
    ferry_trim();
    ferry_copy *copies[200];
    vector.count = 1000;
    for (size_t i = 0; i < COUNT(copies); i++) assert_ok(FERRY_UPLOAD(&copies[i], Vector, &vector, 1, NULL));
    const size_t held = fake_driver()->usage().device_bytes;
    for (size_t i = 0; i < COUNT(copies); i++) ferry_release(copies[i]);
    assert_true(fake_driver()->usage().device_bytes < held / 2);
}

TEST(kept_blocks_make_way_before_memory_is_said_to_be_short) {
    Vector *vector = NEW(Vector, 1);
    *vector = (Vector){keep_pages(8 * MIB), MIB / 2};
    ferry_trim();
    fake_driver()->device_limit = 5 * MIB;
    upload_vector(vector, NULL);
    vector->count = MIB;
    upload_vector(vector, NULL);
    ferry_copy *second;
    assert_fails(FERRY_UPLOAD(&second, Vector, vector, 1, NULL), FERRY_NO_DEVICE_MEMORY,
                 "^cuda:0: out of device memory", "needs 4194", "are free", "Release other copies");
    fake_driver()->device_limit = 0;
    assert_null(second);
}

TEST(little_pinned_memory_only_makes_the_ring_smaller) {
    Vector vector = new_vector(3 * MIB, 0);
    ferry_trim();
    fake_driver()->pinned_limit = KIB;
    assert_fails(FERRY_UPLOAD(&the_copy, Vector, &vector, 1, NULL), FERRY_NO_MEMORY, "could not pin");
    fake_driver()->pinned_limit = MIB;
    int *device = upload_vector(&vector, NULL);
    assert_true(device_holds(device, vector.values, 12 * MIB));
    memset(vector.values, 0, 12 * MIB);
    assert_ok(ferry_download(the_copy));
    fake_driver()->pinned_limit = 0;
    assert_true(device_holds(device, vector.values, 12 * MIB));
}

static bool child_is_told_and_can_use_the_cpu(Vector *vector) {
    const bool is_told = ferry_download(the_copy) == FERRY_NO_DEVICE && strstr(ferry_error(), "Fork first");
    release_the_copy();
    return is_told && FERRY_UPLOAD(&the_copy, Vector, vector, 1, &(ferry_options){.device = "auto"}) == FERRY_OK &&
           strcmp(ferry_device_name(the_copy), "cpu") == 0;
}

TEST(a_forked_child_keeps_off_the_parents_gpu) {
    Vector vector = new_vector(4, 0);
    upload_vector(&vector, NULL);
    ferry_trim();
    const pid_t child = fork();
    if (child == 0) _exit(!child_is_told_and_can_use_the_cpu(&vector));
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_ok(ferry_download(the_copy));
}

SUITE(CASE(without_a_stream_calls_wait_for_every_stream), CASE(with_a_stream_calls_wait_for_that_one_alone),
      CASE(a_later_transfer_follows_earlier_kernels_and_not_later_ones),
      CASE(a_fault_before_a_later_transfer_is_reported_by_the_wait),
      CASE(a_fault_is_reported_before_any_host_byte_changes), CASE(a_reset_ends_old_copies_and_spares_new_ones),
      CASE(a_stream_under_capture_is_refused_and_the_capture_survives),
      CASE(a_capture_on_another_stream_is_not_spoiled), CASE(the_callers_context_stays_current_and_is_waited_for),
      CASE(cuda_means_the_current_gpu_and_a_copy_stays_on_its_own), CASE(blocks_are_reused_until_trim),
      CASE(the_ring_and_the_cache_of_blocks_are_bounded), CASE(kept_blocks_make_way_before_memory_is_said_to_be_short),
      CASE(little_pinned_memory_only_makes_the_ring_smaller), CASE(a_forked_child_keeps_off_the_parents_gpu))
