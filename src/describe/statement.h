/* What one statement of a description said, in the form that a walk hands on.
 *
 * FERRY_ARRAY(row->values, 5) on floats becomes
 *
 *     slot = &row->values   first = row->values   bytes = 20   info = SAID_BLOCK, owner, data both ways, reals
 *
 * For the sorted map, a walker collects a few hundred of these, so that their cache misses overlap. */
#ifndef FERRY_STATEMENT_H
#define FERRY_STATEMENT_H

#include "describe/records.h"

enum said {
    SAID_BLOCK,  /* the pointer at `slot`, if there is one, leads to `bytes` at `first` */
    SAID_WORD,   /* the pointer at `slot` owns nothing; `first` is its value if that is part of the shape */
    SAID_ROWS,   /* the last block is a table of `bytes` rows, which are left to tasks; `slot` is their info */
    SAID_OBJECT, /* the next slots lie in the `bytes` at `first`, whose task had the place `slot` */
    SAID_TABLE,  /* the same for a table */
    SAID_ENDS,   /* the two pointers at `slot` are references, to `first` and to `bytes` past it */
    SAID_OTHER   /* something that only the sorted map can lay out */
};

/* What the elements of a block are, as far as the statement's types tell. */
enum content { CONTENT_ANY, CONTENT_INTEGERS, CONTENT_REALS, CONTENT_STRING };

struct statement {
    uintptr_t slot, first;
    size_t bytes;
    uint64_t info; /* [spare bytes, or a row's bytes:32][marks:6][kind:13][content:2][run flags:4][role:4][said:3] */
};

enum {
    INFO_SINGLE = 1 << 26,
    INFO_TABLE = 1 << 27,
    INFO_AUTOMATIC = 1 << 28,
    INFO_ROOT = 1 << 29,
    INFO_CONST_ROOT = 1 << 30
};

/* A node of a list, said ahead of the pointer that leads to it. */
#define INFO_SCOUTED (UINT64_C(1) << 31)

/* A kind is a described type with the direction that it is reached in: [type index:11][direction:2]. 0 is plain data.
 */
ALWAYS_INLINE uint64_t make_info(enum said said, enum role role, unsigned flags, enum content content, unsigned kind) {
    return said | (unsigned)role << 3 | flags << 7 | (unsigned)content << 11 | kind << 13;
}
ALWAYS_INLINE enum said info_said(uint64_t info) { return (enum said)(info & 7); }
ALWAYS_INLINE enum role info_role(uint64_t info) { return (enum role)(info >> 3 & 15); }
ALWAYS_INLINE unsigned info_flags(uint64_t info) { return info >> 7 & 15; }
ALWAYS_INLINE enum content info_content(uint64_t info) { return (enum content)(info >> 11 & 3); }
ALWAYS_INLINE unsigned info_kind(uint64_t info) { return info >> 13 & 0x1fff; }
ALWAYS_INLINE size_t info_extra_bytes(uint64_t info) { return info >> 32; }

_Static_assert(FERRY_SITE_INTEGERS_ == CONTENT_INTEGERS << 4 && FERRY_SITE_REALS_ == CONTENT_REALS << 4, "see below");
ALWAYS_INLINE enum content content_of(unsigned site_flags) { return (enum content)(site_flags >> 4 & 3); }

/* The hash of an object's statements so far, after one more. The product's best bits end up in the low half. */
ALWAYS_INLINE uint64_t hash_statement(uint64_t hash, struct statement said) {
    const uint64_t product =
        mix_bits(mix_bits(mix_bits(mix_bits(said.info) + said.slot) + said.first) + said.bytes + hash);
    return product << 32 | product >> 32;
}

#endif
