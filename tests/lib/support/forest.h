/* Random graphs whose blocks lie apart, as malloc leaves them. An upload places those in the order of its walk, and
 * sends a large graph while it walks. The model's graphs mostly have blocks that touch, and so take the other way. */
#ifndef TESTS_FOREST_H
#define TESTS_FOREST_H

#include "support.h"

enum edge_kind {
    EDGE_NULL,
    EDGE_BYTES,
    EDGE_IN_BYTES,
    EDGE_OUT_BYTES,
    EDGE_STRING,
    EDGE_CAPACITY,
    EDGE_BRANCH,
    EDGE_BRANCHES,
    EDGE_ROWS,
    EDGE_JAGGED,
    EDGE_POINTERS,
    EDGE_CELLS, /* plain structs, whose pointers their owner describes */
    EDGE_REFERENCE,
    EDGE_KINDS
};

struct edge {
    void *to;
    uint32_t count, kind;
};

/* Its size divides no chunk, so some in a long array lie in two. */
typedef struct Branch {
    struct edge edges[3];
    uint64_t value;
} Branch;

struct forest_block {
    unsigned char *host, *device;
    size_t bytes;
    enum edge_kind kind;
};

struct forest_slot {
    void **host;
    size_t target; /* a block */
};

struct forest {
    Branch *roots;
    size_t root_count, bytes;
    struct forest_block *blocks;
    struct forest_slot *slots; /* those that are not NULL */
    size_t block_count, slot_count;
    struct forest_block **sorted; /* room for the checks, as is the next */
    unsigned char *buffer;
    void (*on_branch)(const Branch *branch); /* is called by the description, if it is set */
};

struct forest_recipe {
    size_t bytes, roots;
    unsigned weights[EDGE_KINDS];
    unsigned shared_per_mille, long_per_mille;
    size_t heaps; /* that the blocks are dealt to at random */
};

/* Its memory lasts until the case ends. */
struct forest make_forest(const struct forest_recipe *recipe, uint64_t seed);
ferry_status upload_forest(ferry_copy **copy, struct forest *forest, ferry_options options);

/* Fails unless the copy has each block once, with the host's bytes and with pointers that lead where they should. */
void check_forest(const ferry_copy *copy, struct forest *forest);
/* Each adds 1 to the values, which are neither pointers nor counts. The second needs a check first. */
void change_forest_on_host(struct forest *forest);
void change_forest_on_device(struct forest *forest);

#endif
