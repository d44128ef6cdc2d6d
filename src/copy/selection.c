/* Chooses parts of a copy from its directory, and moves them. */
#include "copy/inventory.h"
#include "diagnose/path_walk.h"

bool ferry__add_range(struct vector *ranges, uintptr_t start, uintptr_t end) {
    struct extent *range = ferry__vector_add(ranges, sizeof *range, 1);
    if (range) *range = (struct extent){start, end, .flags = RUN_DATA};
    return range != NULL;
}

void ferry__selection_free(struct selection *selection) {
    ferry__vector_free(&selection->extents);
    ferry__vector_free(&selection->slots);
}

static struct wide_slot select_slot(struct translator *translator, const struct known_slot *known, unsigned flags,
                                    bool is_download, struct fault *fault) {
    const enum role role = slot_role(known);
    struct wide_slot slot = {.host = slot_address(known), .role = (uint16_t)role};
    if ((flags & CLASS_MASK) == RUN_SPARE && role >= ROLE_SPARE) slot.flags = (uint16_t)flags;
    if (role < ROLE_DEVICE_ONLY) slot.host_value = load_word(slot.host);
    if (is_download && slot.host_value != known->host_value)
        ferry__fault(fault, FERRY_SHAPE_CHANGED, slot.host, "changed");
    else if (is_download && role < ROLE_DEVICE_ONLY)
        ferry__pointer_to_device(translator, slot.host, role, slot.host_value, &slot.device_value);
    else if (!is_download && (!slot.flags || flags & GOES_UP) && role != ROLE_HOST_ONLY)
        slot.device_value = ferry__pointer_send(translator, slot.host, role, fault);
    return slot;
}

ferry_status ferry__select(ferry_copy *copy, const struct vector *ranges, bool is_download,
                           struct selection *selection) {
    const struct directory *directory = &copy->directory;
    const struct extent *range = ranges->items;
    for (size_t i = 0; i < ranges->count; i++)
        if (range[i].flags != RUN_GAP &&
            !ferry__layout_slice(&selection->extents, &directory->layout, range[i].start, range[i].end))
            return ferry__fail_no_memory();
    struct translator translator = translator_of(copy);
    struct set_cursor cursor = {0};
    struct fault fault = {0};
    const struct extent *extent = selection->extents.items;
    for (size_t i = 0; i < selection->extents.count; i++, extent++) {
        FOR_EACH_IN_SET(const struct known_slot, known, &directory->slots, slot_key(extent->start),
                        slot_key(extent->end), &cursor) {
            struct wide_slot *slot = ferry__vector_add(&selection->slots, sizeof *slot, 1);
            if (!slot) return ferry__fail_no_memory();
            *slot = select_slot(&translator, known, extent->flags, is_download, &fault);
        }
    }
    if (fault.status == FERRY_OK) return FERRY_OK;
    return is_download ? ferry__refuse_difference(copy, (struct difference){DIFFERENT_SLOT, .address = fault.address})
                       : ferry__report(&copy->graph, NULL, &fault);
}

ferry_status ferry__copy_move(ferry_copy *copy, const struct device_scope *scope, enum movement movement,
                              const struct selection *selection, struct findings *findings) {
    const struct move move = {movement, scope, &copy->plan, translator_of(copy), &copy->baseline, .findings = findings};
    pthread_mutex_unlock(&copy->lock);
    const ferry_status status = selection ? ferry__pack_selection(&move, selection) : ferry__pack_plan(&move);
    pthread_mutex_lock(&copy->lock);
    return status;
}

static void record_values(ferry_copy *copy, const struct selection *selection) {
    struct directory *directory = &copy->directory;
    const struct wide_slot *slots = selection->slots.items;
    struct set_cursor cursor = {0};
    for (size_t i = 0; i < selection->slots.count; i++) {
        struct known_slot *known = ferry__set_find(&directory->slots, slot_key(slots[i].host) | slots[i].role, &cursor);
        if (known->host_value == slots[i].host_value) continue;
        ferry__set_slot_value(directory, known, slots[i].host_value);
        copy->is_stale = true;
        copy->has_reference_counts = false;
    }
}

ferry_status ferry__send_ranges(ferry_copy *copy, const struct device_scope *scope, const struct vector *ranges,
                                enum movement movement) {
    struct selection selection = {0};
    ferry_status status = ferry__select(copy, ranges, false, &selection);
    if (status == FERRY_OK) status = ferry__copy_move(copy, scope, movement, &selection, NULL);
    if (status == FERRY_OK) record_values(copy, &selection);
    ferry__selection_free(&selection);
    return status;
}
