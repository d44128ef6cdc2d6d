/* The pack layer moves a copy's bytes: all of them by its plan, or a selection. */
#ifndef FERRY_PACK_H
#define FERRY_PACK_H

#include "pack/pipeline.h"
#include "pack/scatter.h"
#include "placement/baseline.h"
#include "placement/pointers.h"

enum movement {
    MOVE_UPLOAD,  /* what does not go up, and spare capacity, is cleared */
    MOVE_UPDATE,  /* spare capacity goes up, and what does not go up is left alone */
    MOVE_RESHAPE, /* both are left alone */
    MOVE_DOWNLOAD
};

/* The set of run flags that a movement copies. */
unsigned ferry__moving_runs(enum movement movement);

struct move {
    enum movement movement;
    const struct device_scope *scope;
    const struct plan *plan;
    struct translator translator; /* the way up needs its extents if the plan has spare slots */
    struct baseline *baseline;
    struct findings *findings; /* of a download, for each thread */
    bool has_sent_chunks;      /* of an upload, during its walk */
};

ferry_status ferry__pack_plan(const struct move *move);

/* What the chunks of one move share. */
struct packer {
    const struct move *move;
    unsigned moving;
    uint64_t shifts[MAX_SEGMENTS + 1]; /* from a place to its device address */
    struct segment_packer {
        const struct packer *packer;
    } segments[MAX_SEGMENTS];
};

void ferry__packer_start(struct packer *packer, const struct move *move);
/* Makes a segment's address known, and returns a transfer of its chunks, whose end is still 0. */
struct transfer ferry__packer_add_segment(struct packer *packer, size_t segment);

/* Some extents, with their places, and the slots that lie in them. Both are ascending. */
struct selection {
    struct vector extents;
    struct vector slots; /* wide slots, with their device values and no position */
};

/* Moves exactly those bytes of the selection that move that way. On the way up, that includes each slot. */
ferry_status ferry__pack_selection(const struct move *move, const struct selection *selection);

/* Copies the bytes of a selected extent to `stage`, as they would go up. */
void ferry__stage_selected(const struct selection *selection, const struct extent *extent, enum movement movement,
                           char *stage);

/* Whether a slot's value goes up with a movement. In spare capacity that does not move, the host has none. */
static inline bool slot_goes_up(const struct wide_slot *slot, unsigned moving) {
    return !slot->flags || moving >> slot->flags & 1;
}

#endif
