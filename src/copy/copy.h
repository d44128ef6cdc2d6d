/* A copy: what was uploaded, where it is, and the steps that the public calls share.
 *
 * While the shape stays the same, the shape log proves it and the plan moves the bytes. After a change an inventory
 * of the graph is taken, its blocks are matched with the directory's, and both are made anew. */
#ifndef FERRY_COPY_H
#define FERRY_COPY_H

#include "pack/pack.h"
#include "placement/directory.h"
#include "runtime/binding.h"

#define WHOLE_DIRECTORY (DIRECTORY_EXTENTS | DIRECTORY_SLOTS | DIRECTORY_OBJECTS)

struct ferry_copy {
    struct device_binding binding;
    struct graph graph;
    struct segments segments;
    struct plan plan;
    struct shape_log shape;
    struct directory directory;
    struct function_table functions;
    struct baseline baseline;
    struct vector anchors;
    struct extent root_room; /* host addresses whose places only the root's block may take; zeros if there are none */
    /* After a kernel has unlinked some blocks, the plan covers only these extents. The others stay on the device. */
    struct vector planned;
    struct async_transfer *pending; /* the last transfer that nobody has waited for */
    pthread_mutex_t lock;           /* lets the caller ask questions while such a transfer changes the copy */

    size_t alignment; /* that every block has kept */
    size_t objects, bytes, pointers, collected_bytes;
    uintptr_t unreadable;
    bool is_stale; /* a part has changed by itself, so the plan and the shape log are out of date */
    bool has_unplanned_blocks, has_length_arrays, has_reference_counts;
    bool is_overrun;          /* a kernel left a count or a pointer that leads past the copy's blocks */
    bool has_doubtful_hashes; /* a range brought back something that other objects' descriptions may read */
    bool is_half_sent; /* a change of shape failed on its way, so the device holds neither the old graph nor the new */
    bool has_moved, verifies, skips_check;

    struct type_table types;
    uint64_t *root_places;
    struct root roots[];
};

static inline struct translator translator_of(const ferry_copy *copy) {
    return (struct translator){&copy->directory.layout, &copy->segments, &copy->functions,
                               .places = &copy->directory.places};
}

/* query.c */
ferry_status ferry__copy_index(ferry_copy *copy, unsigned directory_parts);
/* Fails unless `bytes` at `host` lie in one block and split no pointer. */
ferry_status ferry__copy_check_range(ferry_copy *copy, const void *host, size_t bytes, const char *call);
/* How many of `bytes` from an address on lie before the end of its block's last data; 0 outside the graph. */
size_t ferry__copy_held_bytes(const ferry_copy *copy, uintptr_t address, size_t bytes);
/* Fails if an inspector knows that the memory was freed. */
ferry_status ferry__refuse_freed(const void *host, const char *call);
/* The set of the flags of the extents that meet a range. */
unsigned ferry__copy_kinds(const ferry_copy *copy, uintptr_t low, uintptr_t high);
bool ferry__copy_has_slots(const ferry_copy *copy, uintptr_t low, uintptr_t high);

/* An update or a download of some host bytes; all of them if `is_whole`. */
struct request {
    bool is_download, is_whole, is_async;
    const char *call;
    uintptr_t host;
    size_t bytes;
};

/* request.c: checks a range; carries a request out on a device that was entered and waited for. */
ferry_status ferry__request_range(ferry_copy *copy, const void *host, size_t bytes, const char *call,
                                  struct request *request);
ferry_status ferry__request_run(ferry_copy *copy, const struct device_scope *scope, const struct request *request);

/* Waits for earlier transfers and for the user's work, and enters the device. After FERRY_OK, leave the binding. */
ferry_status ferry__copy_enter(ferry_copy *copy, struct device_scope *scope);

/* update.c and download.c. These, and all below, run with the copy locked. */
ferry_status ferry__update_whole(ferry_copy *copy, const struct device_scope *scope, bool is_async);
ferry_status ferry__download_whole(ferry_copy *copy, const struct device_scope *scope);

/* range.c. `value`, if it is not NULL, gets the bytes in place of the device. */
ferry_status ferry__update_range(ferry_copy *copy, const struct device_scope *scope, uintptr_t host, size_t bytes,
                                 void *value);
ferry_status ferry__download_range(ferry_copy *copy, const struct device_scope *scope, uintptr_t host, size_t bytes);

/* selection.c: selects what the directory has of some ascending ranges, given as extents. The way up takes the slots'
 * present values. The way down refuses a slot that has changed. */
ferry_status ferry__select(ferry_copy *copy, const struct vector *ranges, bool is_download,
                           struct selection *selection);
void ferry__selection_free(struct selection *selection);
/* Selects and sends, and records the slots' values. */
ferry_status ferry__send_ranges(ferry_copy *copy, const struct device_scope *scope, const struct vector *ranges,
                                enum movement movement);
/* Runs a selection, or the plan for NULL. The copy is unlocked meanwhile. `findings` is for a download. */
ferry_status ferry__copy_move(ferry_copy *copy, const struct device_scope *scope, enum movement movement,
                              const struct selection *selection, struct findings *findings);
/* The first of some ascending extents that ends after an address, or NULL; and whether they hold it. */
static inline struct extent *range_after(const struct vector *ranges, uintptr_t address) {
    return ferry__vector_first_ending_after(ranges, sizeof(struct extent), address);
}
static inline bool ranges_hold(const struct vector *ranges, uintptr_t address) {
    const struct extent *range = range_after(ranges, address);
    return range && range->start <= address && range->flags != RUN_GAP;
}
bool ferry__add_range(struct vector *ranges, uintptr_t start, uintptr_t end);

#endif
