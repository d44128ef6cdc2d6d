/* Sends the chunks of an upload that are finished while its walk still runs. It is only ever a head start: a chunk that
 * cannot go at once is packed with the rest afterwards, so no thread waits here for another. */
#ifndef FERRY_EARLY_H
#define FERRY_EARLY_H

#include "pack/pack.h"
#include "plan/walk_order.h"

struct early_upload {
    struct early_sender sender;
    const struct move *move;
    struct segments *segments;
    atomic_size_t allocated_segments;
    struct early_state *state; /* NULL until a segment has a size */
};

/* `move` is the upload's, and `segments` its translator's. They get their blocks as the walk asks for them. */
void ferry__early_start(struct early_upload *early, const struct move *move, struct segments *segments);

/* Waits for what was sent, and returns whether it has arrived. If not, the upload sends it again, and so meets any
 * lasting error itself. The segments keep their blocks. */
bool ferry__early_end(struct early_upload *early);

#endif
