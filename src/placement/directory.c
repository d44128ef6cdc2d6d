#include "placement/directory.h"

void ferry__directory_start(struct directory *directory) {
    *directory = (struct directory){.places.item_size = sizeof(struct extent),
                                    .slots.item_size = sizeof(struct known_slot),
                                    .objects.item_size = sizeof(struct logged_object)};
    ferry__layout_start(&directory->layout);
}

void ferry__directory_drop(struct directory *directory, unsigned parts) {
    if (parts & DIRECTORY_EXTENTS) ferry__set_free(&directory->layout.extents);
    if (parts & DIRECTORY_PLACES) ferry__set_free(&directory->places);
    if (parts & DIRECTORY_SLOTS) ferry__set_free(&directory->slots);
    if (parts & DIRECTORY_OBJECTS) ferry__set_free(&directory->objects);
    directory->parts &= ~parts;
}

void ferry__directory_free(struct directory *directory) {
    ferry__directory_drop(directory, ~0u);
    ferry__layout_free(&directory->layout);
}

struct extent ferry__place_entry(const struct extent *extent, bool is_array) {
    return (struct extent){extent->place, extent->place + extent_bytes(extent), extent->start,
                           .flags = is_array ? DEVICE_ONLY_FLAGS : extent->flags};
}

static bool list_places(struct vector *places, const struct layout *layout) {
    struct extent *next = ferry__vector_add(places, sizeof *next, layout->extents.count + layout->arrays.count);
    struct set_cursor cursor = {0};
    if (!next) return false;
    FOR_EACH_IN_SET(const struct extent, extent, &layout->extents, 0, ADDRESS_LIMIT, &cursor)
    *next++ = ferry__place_entry(extent, false);
    FOR_EACH_IN_SET(const struct extent, array, &layout->arrays, 0, ADDRESS_LIMIT, &cursor)
    *next++ = ferry__place_entry(array, true);
    return ferry__sort_items(places, sizeof *next);
}

static uintptr_t host_of(const struct sorted_set *places, uint64_t place, struct set_cursor *cursor) {
    return place == NULL_PLACE ? 0 : extent_place(ferry__set_floor(places, place, cursor), place);
}

static bool list_chunk_slots(struct vector *slots, const struct plan *plan, uint64_t base,
                             const struct sorted_set *places) {
    struct set_cursor here = {0}, there = {0};
    for (const struct span *span = plan_chunk(plan, base)->lists[SLOTS]; span; span = span->next) {
        const uint64_t *narrow = span_items(span);
        struct known_slot *known = ferry__vector_add(slots, sizeof *known, span->count);
        if (!known) return false;
        for (size_t i = 0; i < span->count; i++)
            known[i] = (struct known_slot){slot_key(host_of(places, base + slot_position(narrow[i]), &here)) |
                                               (narrow[i] & 1 ? ROLE_REFERENCE : ROLE_OWNER),
                                           host_of(places, slot_target(narrow[i]), &there)};
    }
    for (const struct span *span = plan_chunk(plan, base)->lists[WIDE_SLOTS]; span; span = span->next) {
        const struct wide_slot *wide = span_items(span);
        struct known_slot *known = ferry__vector_add(slots, sizeof *known, span->count);
        if (!known) return false;
        for (size_t i = 0; i < span->count; i++)
            known[i] = (struct known_slot){slot_key(wide[i].host) | wide[i].role,
                                           wide[i].role < ROLE_DEVICE_ONLY ? wide[i].host_value : 0};
    }
    return true;
}

/* Of a slot that was named twice, the earlier role is kept. */
static bool list_plan_slots(struct vector *slots, const struct plan *plan, const struct sorted_set *places) {
    for (size_t s = 0; s < plan->segment_count; s++)
        for (uint64_t base = make_place(s, 0); place_offset(base) < plan->ends[s]; base += CHUNK)
            if (!list_chunk_slots(slots, plan, base, places)) return false;
    if (!ferry__sort_items(slots, sizeof(struct known_slot))) return false;
    struct known_slot *known = slots->items;
    size_t count = 0;
    for (size_t i = 0; i < slots->count; i++)
        if (count == 0 || slot_address(&known[i]) != slot_address(&known[count - 1])) known[count++] = known[i];
    slots->count = count;
    return true;
}

bool ferry__list_map_slots(struct vector *slots, const struct map *map) {
    struct known_slot *next = ferry__vector_add(slots, sizeof *next, map->pointers);
    if (!next) return false;
    for (const struct part *part = map->parts; part < map->parts + map->part_count; part++)
        for (const uint64_t *group = part->groups; group < part->groups + part->group_count; group++)
            for (unsigned mask = group_mask(*group); mask; mask &= mask - 1)
                *next++ = read_slot(group_slot(*group, mask), group_role(*group));
    return ferry__sort_items(slots, sizeof *next);
}

bool ferry__list_objects(struct vector *list, const struct shape_log *shape) {
    if (!ferry__shape_objects(shape, list) || !ferry__sort_items(list, sizeof(struct logged_object))) return false;
    struct logged_object *objects = list->items;
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (count == 0 || objects[i].key != objects[count - 1].key)
            objects[count++] = objects[i];
        else if (objects[i].hash != objects[count - 1].hash)
            objects[count - 1].hash = 0;
    }
    list->count = count;
    return true;
}

static bool build_part(struct directory *directory, enum directory_part part, const struct plan *plan,
                       const struct shape_log *shape) {
    struct vector items = {0};
    struct sorted_set *set;
    bool is_listed;
    if (part == DIRECTORY_EXTENTS) {
        set = &directory->layout.extents;
        is_listed = ferry__list_plan_extents(&items, plan);
    } else if (part == DIRECTORY_PLACES) {
        set = &directory->places;
        is_listed = list_places(&items, &directory->layout);
    } else if (part == DIRECTORY_SLOTS) {
        set = &directory->slots;
        is_listed = list_plan_slots(&items, plan, &directory->places);
    } else {
        set = &directory->objects;
        is_listed = ferry__list_objects(&items, shape);
    }
    const bool is_built = is_listed && ferry__set_append(set, items.items, items.count);
    ferry__vector_free(&items);
    if (is_built) directory->parts |= part;
    return is_built;
}

bool ferry__directory_build(struct directory *directory, unsigned parts, const struct plan *plan,
                            const struct shape_log *shape) {
    if (parts & ~directory->parts & DIRECTORY_SLOTS) parts |= DIRECTORY_PLACES;
    if (parts & DIRECTORY_PLACES) parts |= DIRECTORY_EXTENTS;
    for (unsigned part = DIRECTORY_EXTENTS; part <= DIRECTORY_OBJECTS; part *= 2)
        if (parts & ~directory->parts & part && !build_part(directory, (enum directory_part)part, plan, shape))
            return false;
    return true;
}

struct known_slot *ferry__slot_at(const struct directory *directory, uintptr_t address) {
    if (address >= ADDRESS_LIMIT) return NULL;
    struct known_slot *slot = ferry__set_floor(&directory->slots, slot_key(address) | 0xffff, &(struct set_cursor){0});
    return slot && address - slot_address(slot) < POINTER_BYTES ? slot : NULL;
}

void ferry__record_slot(struct directory *directory, struct known_slot slot, struct set_cursor *cursor) {
    const struct known_slot *known = ferry__set_floor(&directory->slots, slot.key | 0xffff, cursor);
    if (known && known->key == slot.key && known->host_value == slot.host_value) return;
    if (known && known->key != slot.key && slot_address(known) == slot_address(&slot))
        ferry__set_remove(&directory->slots, known->key, known->key + 1);
    ferry__set_insert(&directory->slots, &slot);
}

/* A row of a long table has the hash of its old pointer, which no longer says anything. */
void ferry__set_slot_value(const struct directory *directory, struct known_slot *slot, uint64_t host_value) {
    struct logged_object *row =
        ferry__set_find(&directory->objects, slot_key(slot_address(slot)), &(struct set_cursor){0});
    if (row) row->hash = 0;
    slot->host_value = host_value;
}
