/* The describe layer: runs the descriptions over a graph, and returns unsorted records of what they said. */
#ifndef FERRY_WALK_H
#define FERRY_WALK_H

#include "base/arena.h"
#include "describe/records.h"

/* A table of rows: each has `width` elements, or its entry of `lengths`. */
struct table {
    uintptr_t first;
    long long rows, width;
    const void *lengths;
    size_t length_size;
    unsigned site_flags;
};

/* `length_size` is the table's; where it is a constant, the choice folds away. */
ALWAYS_INLINE long long row_length(const struct table *table, size_t row, size_t length_size) {
    const uintptr_t length = (uintptr_t)table->lengths + row * length_size;
    const bool is_signed = table->site_flags & FERRY_SITE_SIGNED_COLUMNS_;
    uint16_t half;
    uint32_t full;
    switch (length_size) {
    case 0: return table->width;
    case 1: return is_signed ? (long long)*(const signed char *)length : *(const unsigned char *)length;
    case 2: memcpy(&half, (const void *)length, sizeof half); return is_signed ? (long long)(int16_t)half : half;
    case 4: memcpy(&full, (const void *)length, sizeof full); return is_signed ? (long long)(int32_t)full : full;
    default: return (long long)load_word(length);
    }
}

struct root {
    uintptr_t host;
    size_t count;
    ferry_type type;
    unsigned direction;
    bool is_const; /* the root's own bytes only go up */
    bool is_table; /* then `type` is the rows' element */
    struct table table;
    bool is_member;    /* of another object, whose description includes this one's */
    uintptr_t context; /* FERRY_ROOT, if that is not each root object itself */
};

struct graph {
    const struct root *roots;
    size_t root_count;
    void *user;
    int threads;
    size_t device_bytes;                /* a larger block is refused before any work is spent on it */
    size_t margin_before, margin_after; /* an upload leaves so much free beside its only root */
    bool has_functions;                 /* options.functions has entries */
    bool is_downloaded;                 /* the walk is the check before a download */
    bool is_saved; /* for an image, which holds data of every direction and no address of this process */
};

enum { BLOCK_SAMPLES = 4 };

/* Its summary is made while the records are in the writer's cache. */
struct log_block {
    const uint64_t *records;
    size_t count;
    uint64_t lowest, highest, samples[BLOCK_SAMPLES];
};

struct log {
    struct arena arena;
    struct vector blocks;
    size_t record_count;
};

struct far_base {
    uintptr_t host, first; /* the pointer's value, and the first byte of its block */
};

struct device_array {
    uintptr_t slot;
    size_t bytes, offset;
};

/* A block that no pointer leads to, or one that needs more than the least alignment. */
struct anchor {
    uintptr_t address;
    size_t alignment; /* 0 for the first sort */
};

/* Zeros are an empty result. */
struct walk_result {
    struct log runs, slots;
    struct log strings;          /* the runs of those that a kernel may change */
    struct vector anchors;       /* the aligned ones only if asked for */
    struct vector far_bases;     /* sorted by host value, each once */
    struct vector device_arrays; /* sorted by slot, each once */
    size_t alignment, objects;
    uintptr_t unreadable; /* a block that an upload does not read, and that the host could not; or 0 */
    bool has_length_arrays;
    size_t tail_padding; /* the most by which an object is smaller than its type */
};

struct observer;
struct consumer;
struct shape_log;

/* Keeps a walk inside known memory. The walk ends, without a fault, at the first block that `holds` denies. */
struct fence {
    bool (*holds)(const struct fence *fence, uintptr_t first, size_t bytes);
    atomic_bool is_crossed;
    uintptr_t slot; /* that led outside, or 0 */
};

/* Each member may be zero. */
struct walk_options {
    struct observer *observer;
    struct consumer *consumer;
    struct shape_log *shape; /* is filled */
    struct fence *fence;
    bool lists_aligned_blocks;
};

/* As ferry__walk. Returns false if the walk was stopped, which a consumer or a fence may do without a fault. */
bool ferry__walk_with(struct walk_result *result, const struct graph *graph, const struct walk_options *options,
                      struct fault *fault);

/* Fills `result`, which the caller frees whatever the result. A failure goes to `fault`, at the slot's address. */
void ferry__walk(struct walk_result *result, const struct graph *graph, struct observer *observer, struct fault *fault);
void ferry__walk_result_free(struct walk_result *result);

#endif
