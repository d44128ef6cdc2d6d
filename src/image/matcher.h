/* Compares the fields that a load's walk shows with the examples that the save stored (see fields.h).
 *
 * An example is in order if a statement of the same name and type names its place. If a statement of another name does,
 * the field was renamed, unless that name is missing from another example: then two fields changed places. */
#ifndef FERRY_IMAGE_MATCHER_H
#define FERRY_IMAGE_MATCHER_H

#include "image/fields.h"

/* Set `image`, `schema`, `version` and `start`, with zeros for the rest, and call ferry__matcher_open. */
struct matcher {
    const char *image, *schema;
    unsigned version;
    uintptr_t start; /* of the loaded data */
    bool is_partial; /* the walk left out a part of the graph, and so may miss an example */

    struct vector examples; /* by place */
    uint64_t *filter;       /* a bit for each hash of an example's address, so that most slots need no search */
    size_t filter_mask;
    struct key_table statements, types;
};

ferry_status ferry__match_root(const char *image, const char *schema, unsigned version, const ferry_type *type);

/* The caller frees `matcher` whatever the result. */
ferry_status ferry__matcher_open(struct matcher *matcher);
void ferry__matcher_free(struct matcher *matcher);

ALWAYS_INLINE size_t filter_bit(const struct matcher *matcher, uintptr_t slot) {
    return mix_bits(slot) >> 32 & matcher->filter_mask;
}

ALWAYS_INLINE bool may_be_example(const struct matcher *matcher, uintptr_t slot) {
    const size_t bit = filter_bit(matcher, slot);
    return UNLIKELY(matcher->filter[bit / 64] >> bit % 64 & 1);
}

/* Whether ferry__match_field has anything to do. */
ALWAYS_INLINE bool needs_matching(const struct matcher *matcher, struct key key, uintptr_t slot) {
    return UNLIKELY(may_be_example(matcher, slot) || !key_table_find(&matcher->statements, key));
}

/* Notes an edge that shows a field. It fails only where the rest of the walk cannot change the verdict. */
ferry_status ferry__match_field(struct matcher *matcher, const struct walker *walker, const struct edge *edge);

/* Compares all fields of a described type, if debug information gave them to both the save and the load. */
ferry_status ferry__match_type(struct matcher *matcher, const ferry_type *type);

/* The verdict after the walk. If that was cut short, it only names a change that would explain why. */
ferry_status ferry__matcher_finish(const struct matcher *matcher, bool was_cut_short);

#endif
