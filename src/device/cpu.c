/* The CPU device: memory of its own, behind the same ring as a GPU's. Its queue runs at once. */
#include "base/inspector.h"
#include "base/os.h"
#include "device/device.h"

#include <stdlib.h>

/* The table fixes the signatures, and most of what they pass means nothing here. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

static bool is_shut_down(struct device *device) { return false; }

static void close_if_unused(struct device *device) {}

static ferry_status enter(struct device *device, struct saved_context *saved) {
    *saved = (struct saved_context){.epoch = 1};
    return FERRY_OK;
}

static void leave(struct device *device, const struct saved_context *saved) {}

static ferry_status check_stream(struct device *device, void *stream) { return FERRY_OK; }

static ferry_status wait_for_user(struct device *device, const struct saved_context *saved, void *stream) {
    return FERRY_OK;
}

static ferry_status set_fence(struct device *device, const struct saved_context *saved, void *stream, void **fence) {
    *fence = NULL;
    return FERRY_OK;
}

/* It is the device's, so an automatic type must not follow a pointer into it. */
static void *allocate_privately(size_t alignment, size_t bytes) {
    void *block = aligned_alloc(alignment, bytes);
    if (!block || !current_inspector() || current_inspector()->divide_allocation(block, NULL, 0)) return block;
    free(block);
    return NULL;
}

static ferry_status allocate(struct device *device, size_t bytes, uint64_t *address) {
    *address =
        bytes <= device->memory_bytes ? (uintptr_t)allocate_privately(bytes % HUGE_PAGE ? 256 : HUGE_PAGE, bytes) : 0;
    if (*address) {
        ferry__os_will_fill((void *)*address, bytes);
        return FERRY_OK;
    }
    return ferry__fail(FERRY_NO_DEVICE_MEMORY,
                       "cpu: out of memory for a copy of %zu bytes. Release other copies, or upload a part at a time",
                       bytes);
}

static void free_memory(struct device *device, uint64_t address) { free((void *)address); }

static ferry_status allocate_ring(struct device *device, size_t bytes, char **ring) {
    return (*ring = allocate_privately(CACHE_LINE, bytes)) ? FERRY_OK : ferry__fail_no_memory();
}

static void free_ring(struct device *device, char *ring) { free(ring); }

static ferry_status send_bytes(struct device *device, uint64_t to, const char *from, size_t bytes) {
    if (to != (uintptr_t)from) memcpy((void *)to, from, bytes);
    return FERRY_OK;
}

static ferry_status fetch_bytes(struct device *device, char *to, uint64_t from, size_t bytes) {
    if ((uintptr_t)to != from) memcpy(to, (const void *)from, bytes);
    return FERRY_OK;
}

static ferry_status zero_bytes(struct device *device, uint64_t address, size_t bytes) {
    memset((void *)address, 0, bytes);
    return FERRY_OK;
}

static ferry_status copy_bytes(struct device *device, uint64_t to, uint64_t from, size_t bytes) {
    return fetch_bytes(device, (char *)to, from, bytes);
}

static ferry_status copy_list(struct device *device, const struct copy_entry *entries, size_t count) {
    for (const struct copy_entry *entry = entries; entry < entries + count; entry++) {
        if (entry->from)
            copy_bytes(device, entry->to, entry->from, entry->bytes);
        else
            zero_bytes(device, entry->to, entry->bytes);
    }
    return FERRY_OK;
}

ALWAYS_INLINE void transpose_tiles(char *to, const char *from, size_t rows, size_t columns, size_t size) {
    enum { TILE = 32 };
    for (size_t top = 0; top < rows; top += TILE)
        for (size_t left = 0; left < columns; left += TILE)
            for (size_t column = left; column < min_size(left + TILE, columns); column++)
                for (size_t row = top; row < min_size(top + TILE, rows); row++)
                    memcpy(to + (column * rows + row) * size, from + (row * columns + column) * size, size);
}

static ferry_status transpose(struct device *device, uint64_t to, uint64_t from, size_t rows, size_t columns,
                              size_t size) {
    switch (size) {
    case 4: transpose_tiles((char *)to, (const char *)from, rows, columns, 4); break;
    case 8: transpose_tiles((char *)to, (const char *)from, rows, columns, 8); break;
    default: transpose_tiles((char *)to, (const char *)from, rows, columns, size);
    }
    return FERRY_OK;
}

static ferry_status set_mark(struct device *device, size_t mark) { return FERRY_OK; }

static ferry_status has_passed(struct device *device, size_t mark, bool *passed) {
    *passed = true;
    return FERRY_OK;
}

static ferry_status drain(struct device *device) { return FERRY_OK; }

/* NOLINTEND(misc-unused-parameters) */

static const struct device_operations OPERATIONS = {
    .is_shut_down = is_shut_down,
    .close_if_unused = close_if_unused,
    .enter = enter,
    .leave = leave,
    .check_stream = check_stream,
    .wait = wait_for_user,
    .wait_to_free = wait_for_user,
    .set_fence = set_fence,
    .end_fence = check_stream,
    .allocate = allocate,
    .free = free_memory,
    .free_after_work = free_memory,
    .allocate_ring = allocate_ring,
    .free_ring = free_ring,
    .send = send_bytes,
    .fetch = fetch_bytes,
    .zero = zero_bytes,
    .copy = copy_bytes,
    .copy_list = copy_list,
    .transpose = transpose,
    .mark = set_mark,
    .has_passed = has_passed,
    .drain = drain,
};

static struct device cpu = {.operations = &OPERATIONS,
                            .name = "cpu",
                            .ring_lock = PTHREAD_MUTEX_INITIALIZER,
                            .kept_lock = PTHREAD_MUTEX_INITIALIZER};

static void measure_memory(void) { cpu.memory_bytes = ferry__os_memory_bytes(); }

struct device *ferry__cpu_device(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, measure_memory);
    return &cpu;
}
