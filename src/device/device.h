/* The device layer: one table of operations, which cpu.c and cuda.c fill. Failures set ferry_error(). */
#ifndef FERRY_DEVICE_H
#define FERRY_DEVICE_H

#include "base/base.h"

#include <pthread.h>

struct device;

/* What a thread had before it entered a device, to be put back when it leaves. */
struct saved_context {
    void *outer_context; /* the caller's own context on this GPU, or NULL */
    int capture_mode;
    bool has_stream; /* the call has options.stream, so it must not wait for other streams */
    uint64_t epoch;  /* grows when the device is reset, which ends all that was on it */
};

enum { DEVICE_MARKS = 8 };

/* Each address is on the device or in the ring. A `from` of 0 clears. Fastest if both are equal modulo 16. */
struct copy_entry {
    uint64_t to, from, bytes;
};

struct device_operations {
    /* Whether a reset has ended all that was on the device. Entering it would start it again. */
    bool (*is_shut_down)(struct device *device);
    /* Lets go of the device's context, unless a thread has entered it or memory is allocated in it. */
    void (*close_if_unused)(struct device *device);

    /* Every other operation stands between these two. */
    ferry_status (*enter)(struct device *device, struct saved_context *saved);
    void (*leave)(struct device *device, const struct saved_context *saved);

    /* The user's work: refuse a stream under capture; wait for it; note how far it has come, and wait for that. */
    ferry_status (*check_stream)(struct device *device, void *stream);
    ferry_status (*wait)(struct device *device, const struct saved_context *saved, void *stream);
    /* As `wait`, but it ends no graph capture. It may hold up other threads' CUDA calls, as cudaFree does. */
    ferry_status (*wait_to_free)(struct device *device, const struct saved_context *saved, void *stream);
    ferry_status (*set_fence)(struct device *device, const struct saved_context *saved, void *stream, void **fence);
    ferry_status (*end_fence)(struct device *device, void *fence);

    ferry_status (*allocate)(struct device *device, size_t bytes, uint64_t *address);
    void (*free)(struct device *device, uint64_t address); /* that no work uses any more */
    void (*free_after_work)(struct device *device, uint64_t address);
    ferry_status (*allocate_ring)(struct device *device, size_t bytes, char **ring);
    void (*free_ring)(struct device *device, char *ring);

    /* The library's own queue, used by the holder of the ring. Work in it runs in order, and maybe later. */
    ferry_status (*send)(struct device *device, uint64_t to, const char *from, size_t bytes);
    ferry_status (*fetch)(struct device *device, char *to, uint64_t from, size_t bytes);
    ferry_status (*zero)(struct device *device, uint64_t address, size_t bytes);
    ferry_status (*copy)(struct device *device, uint64_t to, uint64_t from, size_t bytes);
    /* `entries` lies in the ring, and must stay until the queue has passed them. They are short, and do not overlap. */
    ferry_status (*copy_list)(struct device *device, const struct copy_entry *entries, size_t count);
    /* `from` is a matrix of `rows` by `columns` elements of `size` bytes. */
    ferry_status (*transpose)(struct device *device, uint64_t to, uint64_t from, size_t rows, size_t columns,
                              size_t size);
    ferry_status (*mark)(struct device *device, size_t mark);
    ferry_status (*has_passed)(struct device *device, size_t mark, bool *passed);
    ferry_status (*drain)(struct device *device);
};

/* Device memory. `address` is `allocation` rounded up to the alignment that was asked for. */
struct block {
    uint64_t allocation, address, epoch;
    size_t bytes;
};

/* A use of the ring while users' descriptions run, which may themselves start a transfer, or wait for one. So any
 * other use ends it at once. `end` is called with the ring locked, and leaves it and the queue quiet. */
struct ring_loan {
    void (*end)(struct ring_loan *loan, struct device *device);
};

enum { KEPT_BLOCKS = 32, RING_SIZES = 4 };

struct device {
    const struct device_operations *operations;
    char name[16];
    bool is_gpu;
    size_t memory_bytes;

    pthread_mutex_t ring_lock;
    char *rings[RING_SIZES]; /* the last is the largest, and in use */
    size_t ring_count, ring_bytes;
    size_t short_takes; /* transfers that wanted a larger ring */
    uint64_t ring_epoch;
    bool holder_has_stream;
    struct ring_loan *loan; /* or NULL */

    pthread_mutex_t kept_lock;
    struct block kept[KEPT_BLOCKS]; /* oldest first */
    size_t kept_count;
    struct vector abandoned;
    atomic_size_t taken_bytes; /* in blocks that are in use */
};

/* device.c: finds the device of that name and enters it. `source` says where the name came from, and is
 * NULL for the default. */
ferry_status ferry__device_open(struct device **device, struct saved_context *saved, const char *name,
                                const char *source);
void ferry__devices_trim(bool with_gpus);
void ferry__devices_lock(void);
void ferry__devices_unlock(bool is_forked_child);

/* memory.c: blocks come from a small cache, since allocating takes longer than a small upload. */
ferry_status ferry__block_take(struct device *device, const struct saved_context *saved, size_t bytes, size_t alignment,
                               struct block *block);
/* No work on the device may still use the block. */
void ferry__block_return(struct device *device, const struct saved_context *saved, struct block *block);
/* For a block that may still be in use, as during a graph capture. It is freed when memory runs short. */
void ferry__block_abandon(struct device *device, struct block *block);

/* The staging memory of one transfer. */
struct ring {
    char *bytes;
    size_t size;
    bool is_bypassed; /* the host can store into the device's memory, so data that goes up needs no staging */
};

/* Locks the ring and the queue, with as much of `wanted` as can be had. After FERRY_OK, call ferry__ring_return. */
ferry_status ferry__ring_take(struct device *device, const struct saved_context *saved, size_t wanted,
                              struct ring *ring);
void ferry__ring_return(struct device *device);
/* Lends the ring if nobody has it, and leaves it unlocked. The borrower locks it to use the queue, which fails once the
 * loan is ending. */
bool ferry__ring_borrow(struct device *device, const struct saved_context *saved, struct ring_loan *loan,
                        struct ring *ring);
bool ferry__ring_try_lock(struct device *device, const struct ring_loan *loan);
void ferry__ring_end_loan(struct device *device, const struct ring_loan *loan);
void ferry__memory_trim(struct device *device, const struct saved_context *saved);

#define SMALLEST_RING (512 * KIB)
#define RING_MARGIN ((size_t)CACHE_LINE) /* usable bytes before a ring's start */

/* cpu.c and cuda.c. A negative ordinal means the caller's current GPU. */
struct device *ferry__cpu_device(void);
ferry_status ferry__cuda_open(struct device **device, struct saved_context *saved, int ordinal); /* and enters it */
struct device *ferry__cuda_opened_device(int index); /* NULL if it was never used */
bool ferry__cuda_is_present(void);
bool ferry__cuda_was_used(void);          /* by this process, not by one that it was forked from */
bool ferry__cuda_owns(uintptr_t address); /* device, pinned or managed memory; false if CUDA was not used */
void ferry__cuda_forget_after_fork(void);

enum { MAX_GPUS = 64 };

#endif
