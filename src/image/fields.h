/* What the statements of the descriptions show of a struct's fields, as a save stores it and a load compares it.
 *
 * A statement may name a pointer far from the object that is being described, so an offset in a type does not always
 * identify a field. A save therefore stores one example of each statement: the place in the data of the first pointer
 * that it named. A load checks that the same place is still named, and as the same thing. See matcher.h. */
#ifndef FERRY_IMAGE_FIELDS_H
#define FERRY_IMAGE_FIELDS_H

#include "describe/observer.h"
#include "image/key_table.h"
#include "image/schema.h"

#define NO_OFFSET SIZE_MAX

/* From FIELD_ARRAY on, a field has elements. */
enum field_kind { FIELD_POINTER, FIELD_FUNCTION, FIELD_KEPT, FIELD_ARRAY, FIELD_ROWS, FIELD_MEMBER, FIELD_KINDS };

enum element_kind {
    ELEMENT_UNKNOWN, /* bytes, or a plain type that was made by hand */
    ELEMENT_REAL,
    ELEMENT_INTEGER, /* of unknown sign */
    ELEMENT_SIGNED,
    ELEMENT_UNSIGNED,
    ELEMENT_OTHER,
    ELEMENT_DESCRIBED,
    ELEMENT_KINDS
};

/* What a field leads to. */
struct target {
    enum field_kind kind;
    enum element_kind element;
    size_t size;
    char type[NAME_BYTES]; /* of described elements */
};

struct field {
    char owner[NAME_BYTES]; /* the type whose description names it */
    char name[NAME_BYTES];  /* "layers[].weights" for the statement's `net->layers[i].weights` */
    size_t offset;          /* in the owner, or NO_OFFSET if it lies in another block */
    size_t place, count;    /* of the example; a count of SIZE_MAX says nothing */
    bool has_data;          /* the example is not NULL */
    struct target target;
};

ALWAYS_INLINE enum field_kind field_kind_of(const struct edge *edge) {
    if (edge->kind == EDGE_POINTER) return edge->table ? FIELD_ROWS : FIELD_ARRAY;
    if (edge->kind == EDGE_MEMBER) return FIELD_MEMBER;
    return edge->role == ROLE_FUNCTION ? FIELD_FUNCTION : edge->role == ROLE_KEEP ? FIELD_KEPT : FIELD_POINTER;
}

ALWAYS_INLINE bool edge_has_data(const struct edge *edge) {
    if (edge->kind != EDGE_WORD) return edge->kind == EDGE_POINTER && edge->first;
    return edge->role != ROLE_HOST_ONLY && edge->role != ROLE_DEVICE_ONLY && load_word(edge->slot);
}

/* The type of the objects whose description an edge leads to, or NULL. */
ALWAYS_INLINE const ferry_type *described_type(const struct edge *edge) {
    return edge->table && edge->row_element->describe ? edge->row_element : edge->described;
}

/* Whether an edge shows a field. Spare capacity repeats the edge before it, whose slot is `last_slot`. */
ALWAYS_INLINE bool shows_field(const struct edge *edge, uintptr_t last_slot) {
    return edge->kind == EDGE_POINTER ? !edge->is_irregular || edge->slot != last_slot
                                      : edge->kind == EDGE_WORD || edge->kind == EDGE_MEMBER;
}

/* A statement has an example for each type that it leads to, and one more for NULL. */
ALWAYS_INLINE struct key field_key(const ferry_site *site, const ferry_type *described, enum field_kind kind,
                                   bool has_data) {
    return (struct key){(uintptr_t)site, (described ? (uintptr_t)described->describe << 4 : 0) | kind << 1 | has_data};
}

ALWAYS_INLINE struct key edge_key(const struct edge *edge) {
    return field_key(edge->site, described_type(edge), field_kind_of(edge), edge_has_data(edge));
}

ALWAYS_INLINE struct key array_key(const struct plain_array *array) {
    return field_key(array->site, NULL, FIELD_ARRAY, array->first != 0);
}

/* Remembers statements of plain arrays, at less cost for each pointer than a key table. Zeros remember none. */
enum { REMEMBERED_ARRAYS = 64 };
struct array_cache {
    uintptr_t tags[REMEMBERED_ARRAYS];
};

ALWAYS_INLINE uintptr_t array_tag(const struct plain_array *array) {
    return (uintptr_t)array->site | (array->first != 0);
}

ALWAYS_INLINE size_t array_index(const struct plain_array *array) {
    return ((uintptr_t)array->site / (sizeof(ferry_site) / 2) ^ (array->first != 0)) % REMEMBERED_ARRAYS;
}

ALWAYS_INLINE bool is_cached(const struct array_cache *cache, const struct plain_array *array) {
    return LIKELY(cache->tags[array_index(array)] == array_tag(array));
}

static inline void cache_array(struct array_cache *cache, const struct plain_array *array) {
    cache->tags[array_index(array)] = array_tag(array);
}

static inline struct edge array_edge(const struct plain_array *array) {
    return (struct edge){.kind = EDGE_POINTER,
                         .site = array->site,
                         .slot = array->slot,
                         .first = array->first,
                         .count = array->count,
                         .size = max_size(array->size, 1),
                         .role = ROLE_OWNER};
}

/* Fills all but `place`, from an edge of the description that is running. */
void ferry__field_of(struct field *field, const struct walker *walker, const struct edge *edge);
struct target ferry__root_target(const ferry_type *type);

bool ferry__targets_agree(const struct target *a, const struct target *b);

/* "rows of 4-byte reals" */
struct target_words {
    char text[NAME_BYTES + 64];
};
struct target_words ferry__target_words(const struct target *target);

/* The root is stored as a field without a name. */
void ferry__field_write(struct schema_writer *schema, const char *topic, const struct field *field);
bool ferry__field_read(const char **schema, const char *topic, struct field *field);

#endif
