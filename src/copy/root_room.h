/* An update keeps the root's device address, and keeps blocks that touch on the host together. A compiler may put any
 * local or global array right beside a root that is such a variable too. So that root gets free room on both sides.
 *
 *     host      [ tone ][ root ]           `tone` joins the graph later
 *     device    [ room  | root | room ][ other blocks ... */
#ifndef FERRY_ROOT_ROOM_H
#define FERRY_ROOT_ROOM_H

#include "copy/inventory.h"

/* Sets the graph's margins, which stay 0 unless it has one root, with pointers, that is a variable. The user's
 * part of the stack lies above `frame`. */
void ferry__choose_root_margins(struct graph *graph, uintptr_t frame);

/* For a plan in walk order, which has left the margins free. */
void ferry__note_root_room(ferry_copy *copy);

/* Gives the copy the extents of the map's runs, with the margins free. Returns how many bytes that adds to the map's,
 * or NOWHERE if memory ran out. */
size_t ferry__lay_out_with_room(ferry_copy *copy, const struct map *map);

/* The place of a block that holds the root and fits its room; otherwise NOWHERE. */
uint64_t ferry__place_in_root_room(const ferry_copy *copy, uintptr_t start, uintptr_t end);

#endif
