/* The memory that a device keeps between copies: a few blocks, and the staging ring. */
#include "device/device.h"

#define MAX_KEPT_BYTES (1024 * MIB)
/* Both devices align their allocations to this. */
#define ALLOCATION_ALIGNMENT ((size_t)256)
/* A GPU reads fastest from lines that have left the cores' own caches. The CPU device is best served from them. */
#define GPU_RING (32 * MIB)
#define FIRST_RING (2 * MIB)
#define LONG_TRANSFER (512 * MIB)
enum { TAKES_BEFORE_GROWTH = 3 };

static struct block remove_kept(struct device *device, size_t index) {
    const struct block block = device->kept[index];
    memmove(&device->kept[index], &device->kept[index + 1], (--device->kept_count - index) * sizeof block);
    return block;
}

static void free_block(struct device *device, const struct saved_context *saved, struct block block) {
    if (block.epoch == saved->epoch) device->operations->free(device, block.allocation);
}

static bool free_kept_blocks(struct device *device, const struct saved_context *saved) {
    pthread_mutex_lock(&device->kept_lock);
    const bool had_any = device->kept_count > 0 || device->abandoned.count > 0;
    const struct block *abandoned = device->abandoned.items;
    for (size_t i = 0; i < device->abandoned.count; i++)
        if (abandoned[i].epoch == saved->epoch) device->operations->free_after_work(device, abandoned[i].allocation);
    ferry__vector_free(&device->abandoned);
    while (device->kept_count) free_block(device, saved, remove_kept(device, 0));
    pthread_mutex_unlock(&device->kept_lock);
    return had_any;
}

static bool reuse_block(struct device *device, const struct saved_context *saved, size_t bytes, struct block *block) {
    pthread_mutex_lock(&device->kept_lock);
    size_t best = KEPT_BLOCKS;
    for (size_t i = 0; i < device->kept_count; i++) {
        const struct block *kept = &device->kept[i];
        if (kept->epoch != saved->epoch || kept->bytes < bytes || kept->bytes > bytes + bytes / 4 + 4 * KIB) continue;
        if (best == KEPT_BLOCKS || kept->bytes <= device->kept[best].bytes) best = i;
    }
    if (best < KEPT_BLOCKS) *block = remove_kept(device, best);
    pthread_mutex_unlock(&device->kept_lock);
    return best < KEPT_BLOCKS;
}

ferry_status ferry__block_take(struct device *device, const struct saved_context *saved, size_t bytes, size_t alignment,
                               struct block *block) {
    bytes = round_up(max_size(bytes, 1) + (alignment > ALLOCATION_ALIGNMENT ? alignment : 0), ALLOCATION_ALIGNMENT);
    if (!reuse_block(device, saved, bytes, block)) {
        uint64_t address = 0;
        ferry_status status = device->operations->allocate(device, bytes, &address);
        if (status == FERRY_NO_DEVICE_MEMORY && free_kept_blocks(device, saved))
            status = device->operations->allocate(device, bytes, &address);
        if (status != FERRY_OK) return status;
        *block = (struct block){.allocation = address, .epoch = saved->epoch, .bytes = bytes};
    }
    block->address = round_up(block->allocation, alignment);
    atomic_fetch_add(&device->taken_bytes, block->bytes);
    return FERRY_OK;
}

static size_t kept_bytes(const struct device *device) {
    size_t bytes = 0;
    for (size_t i = 0; i < device->kept_count; i++) bytes += device->kept[i].bytes;
    return bytes;
}

void ferry__block_return(struct device *device, const struct saved_context *saved, struct block *block) {
    const size_t limit = min_size(device->memory_bytes / 16, MAX_KEPT_BYTES);
    atomic_fetch_sub(&device->taken_bytes, block->bytes);
    if (block->bytes > limit) {
        free_block(device, saved, *block);
    } else if (block->bytes && block->epoch == saved->epoch) {
        pthread_mutex_lock(&device->kept_lock);
        while (device->kept_count == KEPT_BLOCKS || kept_bytes(device) + block->bytes > limit)
            free_block(device, saved, remove_kept(device, 0));
        device->kept[device->kept_count++] = *block;
        pthread_mutex_unlock(&device->kept_lock);
    }
    *block = (struct block){0};
}

void ferry__block_abandon(struct device *device, struct block *block) {
    atomic_fetch_sub(&device->taken_bytes, block->bytes);
    /* In a forked child, the lock's holder may be gone, and the block is the parent's. */
    if (ferry__cuda_was_used()) {
        pthread_mutex_lock(&device->kept_lock);
        struct block *room = ferry__vector_add(&device->abandoned, sizeof *block, 1);
        if (room) *room = *block;
        pthread_mutex_unlock(&device->kept_lock);
    }
    *block = (struct block){0};
}

static void free_rings(struct device *device, const struct saved_context *saved) {
    for (; device->ring_count > 0; device->ring_count--)
        if (device->ring_epoch == saved->epoch)
            device->operations->free_ring(device, device->rings[device->ring_count - 1]);
    device->ring_bytes = device->short_takes = 0;
}

/* Pinning takes 0.5 ms for each MiB, which is more than a large ring saves in one upload and one download. So a program
 * gets one once it has shown that it goes on, or for a transfer that is long enough to pay for it. */
static size_t ring_bytes_for(struct device *device, size_t wanted) {
    size_t bytes = device->is_gpu ? FIRST_RING : SMALLEST_RING;
    while (bytes < min_size(wanted, device->is_gpu ? GPU_RING : FIRST_RING)) bytes *= 4;
    if (bytes <= max_size(device->ring_bytes, FIRST_RING)) return bytes;
    return ++device->short_takes >= TAKES_BEFORE_GROWTH || wanted >= LONG_TRANSFER ? bytes : FIRST_RING;
}

/* The smaller rings stay until a trim, since freeing pinned memory waits for every kernel. */
static ferry_status grow_ring(struct device *device, size_t bytes) {
    char *ring = NULL;
    ferry_status status;
    while ((status = device->operations->allocate_ring(device, RING_MARGIN + bytes, &ring)) == FERRY_NO_MEMORY) {
        device->short_takes = 0;
        if ((bytes /= 4) <= device->ring_bytes || bytes < SMALLEST_RING) return device->ring_bytes ? FERRY_OK : status;
    }
    if (status != FERRY_OK) return status;
    device->rings[device->ring_count++] = ring;
    device->ring_bytes = bytes;
    return FERRY_OK;
}

static void end_loan(struct device *device) {
    if (device->loan) device->loan->end(device->loan, device);
    device->loan = NULL;
}

static ferry_status prepare_ring(struct device *device, const struct saved_context *saved, size_t wanted,
                                 struct ring *ring) {
    if (device->ring_epoch != saved->epoch) free_rings(device, saved);
    device->ring_epoch = saved->epoch;
    device->holder_has_stream = saved->has_stream;
    const size_t bytes = ring_bytes_for(device, wanted);
    const ferry_status status = bytes > device->ring_bytes ? grow_ring(device, bytes) : FERRY_OK;
    if (status == FERRY_OK)
        *ring = (struct ring){device->rings[device->ring_count - 1] + RING_MARGIN, device->ring_bytes, !device->is_gpu};
    return status;
}

ferry_status ferry__ring_take(struct device *device, const struct saved_context *saved, size_t wanted,
                              struct ring *ring) {
    pthread_mutex_lock(&device->ring_lock);
    end_loan(device);
    const ferry_status status = prepare_ring(device, saved, wanted, ring);
    if (status != FERRY_OK) pthread_mutex_unlock(&device->ring_lock);
    return status;
}

void ferry__ring_return(struct device *device) { pthread_mutex_unlock(&device->ring_lock); }

bool ferry__ring_try_lock(struct device *device, const struct ring_loan *loan) {
    if (pthread_mutex_trylock(&device->ring_lock) != 0) return false;
    if (device->loan == loan) return true;
    pthread_mutex_unlock(&device->ring_lock);
    return false;
}

bool ferry__ring_borrow(struct device *device, const struct saved_context *saved, struct ring_loan *loan,
                        struct ring *ring) {
    if (!ferry__ring_try_lock(device, NULL)) return false;
    const bool is_lent = prepare_ring(device, saved, FIRST_RING, ring) == FERRY_OK;
    if (is_lent) device->loan = loan;
    pthread_mutex_unlock(&device->ring_lock);
    return is_lent;
}

void ferry__ring_end_loan(struct device *device, const struct ring_loan *loan) {
    pthread_mutex_lock(&device->ring_lock);
    if (device->loan == loan) end_loan(device);
    pthread_mutex_unlock(&device->ring_lock);
}

void ferry__memory_trim(struct device *device, const struct saved_context *saved) {
    free_kept_blocks(device, saved);
    if (!ferry__ring_try_lock(device, NULL)) return;
    free_rings(device, saved);
    pthread_mutex_unlock(&device->ring_lock);
}
