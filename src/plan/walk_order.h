/* Plans a graph while it is walked: each block gets the next free place in the room of the thread that finds it, and
 * its pointer is translated there and then. Nothing is sorted or looked up.
 *
 * That keeps the shape only if no two blocks touch or overlap, as is so for blocks from malloc. A block that is named
 * again, and a reference, become links, which are looked up after the walk. For anything else this layout gives way
 * to that in address order, mostly within the first few objects. */
#ifndef FERRY_WALK_ORDER_H
#define FERRY_WALK_ORDER_H

#include "describe/shape_log.h"
#include "plan/plan.h"

/* Sends chunks while the walk goes on. That needs device addresses before the graph's size is known, so the walk then
 * gives each segment a size in advance, and opens another when one is full. */
struct early_sender {
    /* Packs a finished chunk on any thread, or returns false if that cannot be done now. */
    bool (*send)(struct early_sender *sender, uint64_t place, int worker);
    /* Allocates the segments that have a size, and moves packed chunks on. The calling thread does so often. */
    void (*serve)(struct early_sender *sender);
    size_t budget;          /* for all segments that get a size in advance */
    size_t fewest_pointers; /* of a graph that is sent early */
    bool uses_queue;        /* so that serving takes time */
    size_t segment_bytes[MAX_SEGMENTS];
    atomic_size_t sized_segments;
    atomic_bool is_over; /* either side may end the sending, which leaves the rest until after the walk */
};

/* Fills `plan` and `shape`, and `result` but for its logs. Returns false if the graph needs the other layout, or there
 * is a fault. The caller frees all three in any case. `root_places` has room for each root. */
bool ferry__plan_in_walk_order(struct plan *plan, struct shape_log *shape, struct walk_result *result,
                               const struct graph *graph, uint64_t *root_places, struct early_sender *sender,
                               struct fault *fault);

#endif
