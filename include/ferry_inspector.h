/* The callbacks through which libferry_auto tells libferry about the program's types and allocations.
 * A program that only uses ferry needs nothing from this header. */
#ifndef FERRY_INSPECTOR_H
#define FERRY_INSPECTOR_H

#include "ferry.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A range of memory. */
typedef struct ferry_extent {
    uintptr_t start;
    size_t bytes;
} ferry_extent;

/* What the allocator knows of an address. */
typedef enum ferry_memory_state {
    FERRY_MEMORY_UNKNOWN, /* not from malloc: a global, a stack, a mapping, or device memory */
    FERRY_MEMORY_LIVE,
    FERRY_MEMORY_FREED /* certainly the allocator's, and in no live allocation */
} ferry_memory_state;

/* What a field holds. Images store these numbers, so they never change. */
typedef enum ferry_field_kind {
    FERRY_FIELD_OTHER = 0, /* a union, or an array of structs; the fields of its first element follow it */
    FERRY_FIELD_SIGNED = 1,
    FERRY_FIELD_UNSIGNED = 2,
    FERRY_FIELD_REAL = 3,
    FERRY_FIELD_POINTER = 4,
    FERRY_FIELD_FUNCTION = 5
} ferry_field_kind;

/* One field of a type. A struct that is held by value is replaced by its fields, with names such as "box.low.x". */
typedef struct ferry_field {
    const char *name;
    size_t offset, size; /* in bytes; the size of an array is that of one element */
    size_t count;        /* the elements of an array, 0 for a flexible one, and otherwise 1 */
    ferry_field_kind kind;
    unsigned bit_offset, bit_size; /* of a bit-field, counted from `offset`; otherwise 0 */
} ferry_field;

/* Each function must be thread-safe, and may be called inside a description. None may be NULL. */
typedef struct ferry_inspector {
    size_t size; /* sizeof(ferry_inspector) */

    /* Finds the allocation that holds `address`, or that ends at it. Fills `*extent` only for FERRY_MEMORY_LIVE.
     * It takes a few nanoseconds for a live allocation, and may make a system call for any other address. */
    ferry_memory_state (*find_allocation)(uintptr_t address, ferry_extent *extent);

    /* Makes the live allocation at `block` count as `count` smaller ones until it is freed, as a loaded image must.
     * The parts are ascending, lie in the block and do not overlap. They are copied. Returns 0 if memory ran out.
     * With no parts, the block counts as a device's memory from then on. */
    int (*divide_allocation)(const void *block, const ferry_extent *parts, size_t count);

    /* The fields of an automatic type, or of one from FERRY_DESCRIBE, in order. NULL if there is no debug information
     * for it. They live as long as the program. The first call for a type reads that information, which is slow. */
    const ferry_field *(*fields)(const ferry_type *type, size_t *count);

    /* Writes the name of the field at `offset`, such as "slots[3].next". Returns 0 if it is not known. */
    int (*name_field)(const ferry_type *type, size_t offset, char *name, size_t room);

    /* Whether the type came from FERRY_TYPE_OF, or is reached from one that did, and has no description of its own. */
    int (*is_automatic)(const ferry_type *type);

    /* The cause to report if the reference that `site` named leads outside the copy. NULL for the usual one. */
    const char *(*explain_reference)(const ferry_site *site);

    /* Writes sentences to add to the report of a kernel's fault, or "". */
    void (*explain_fault)(char *text, size_t room);
} ferry_inspector;

/* Makes `inspector` the one that libferry asks from now on. It must live as long as the program. NULL removes it.
 * Fails with FERRY_BAD_ARGUMENT if it is smaller than this library's, and so comes from an older release. */
FERRY_API ferry_status ferry_set_inspector(const ferry_inspector *inspector);

/* Prefetches what `find_allocation` will read for the pointers in `count` objects of `size` bytes. It must not trust
 * their words, which may be numbers or padding. If `count` is 1, the object may be shorter than `size`. */
typedef void ferry_allocation_prefetcher(const void *objects, size_t count, size_t size);

/* Makes libferry call `prefetcher` while there is an inspector. It changes only the speed. NULL removes it. */
FERRY_API void ferry_set_allocation_prefetcher(ferry_allocation_prefetcher *prefetcher);

#ifdef __cplusplus
}
#endif

#endif
