/* Moves a range of a device block through the staging ring, in chunks. Workers fill or empty the chunks, while the
 * calling thread alone talks to the device and joins finished neighbours into one copy. */
#ifndef FERRY_PIPELINE_H
#define FERRY_PIPELINE_H

#include "device/device.h"

enum {
    NEED_FETCH = 1, /* the stage holds the device's bytes before the work */
    NEED_SEND = 2,  /* the stage goes to the device after the work */
    NEED_ZERO = 4   /* alone: the device clears the chunk, and there is no work */
};

/* So many copies cost less one by one than as a list, which needs a kernel. */
enum { FEW_COPIES = 3, MAX_RING_CHUNKS = 512 };

struct traffic {
    size_t transfers, bytes_up, bytes_down;
};

/* An entered device, and a copy's share in it. */
struct device_scope {
    struct device *device;
    struct saved_context saved;
    int threads;
    struct traffic *traffic;
};

struct transfer {
    uint64_t base;     /* the device address that offsets count from */
    size_t begin, end; /* offsets */
    unsigned need;     /* of every chunk, unless need_of says */
    unsigned (*need_of)(void *context, size_t begin, size_t end);
    void (*work)(void *context, char *stage, size_t begin, size_t end, int worker); /* stage[0] is offset `begin` */
    void *context;
};

/* Work within the device: a copy of `rows` elements, or with `columns` a transposition. No source means zeros. */
struct device_copy {
    uint64_t to, from;
    size_t rows, columns, size;
};

/* All of these return when the device has finished. */
ferry_status ferry__transfer_within(const struct device_scope *scope, const struct device_copy *copies, size_t count);
/* Entries of any size, between device addresses. None may overlap another. */
ferry_status ferry__transfer_list(const struct device_scope *scope, const struct copy_entry *entries, size_t count);

/* A word at a device address, of any alignment. */
struct device_word {
    uint64_t address, value;
    const void *context; /* the caller's */
};

/* `need` is NEED_FETCH or NEED_SEND. */
ferry_status ferry__transfer_words(const struct device_scope *scope, unsigned need, struct device_word *words,
                                   size_t count);
ferry_status ferry__transfer_bytes(const struct device_scope *scope, unsigned need, uint64_t device, void *host,
                                   size_t bytes);
ferry_status ferry__transfer_all(const struct device_scope *scope, const struct transfer *transfers, size_t count);

static inline ferry_status ferry__transfer(const struct device_scope *scope, const struct transfer *transfer) {
    return ferry__transfer_all(scope, transfer, 1);
}

/* Does a transfer's work on a chunk that goes up through a GPU's ring. */
void ferry__fill_ring(const struct transfer *transfer, char *stage, size_t begin, size_t end, int worker);

#endif
