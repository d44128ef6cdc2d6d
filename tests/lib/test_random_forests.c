/* Graphs whose blocks lie apart, large enough to be sent while they are walked. FERRY_TEST_SEEDS says how many. */
#include "support/forest.h"
#include "support/shapes.h"

#include <stdatomic.h>

#define SEGMENT_UNIT (2 * MIB)

static const struct forest_recipe TREE = {6 * MIB, 1, {[EDGE_BYTES] = 1, [EDGE_BRANCH] = 2}, .heaps = 4};

/* What only goes up is changed on the host too, so that both sides agree after the download. */
static void live(struct forest *forest, ferry_options options) {
    assert_ok(upload_forest(&the_copy, forest, options));
    check_forest(the_copy, forest);
    change_forest_on_host(forest);
    assert_ok(ferry_update(the_copy));
    check_forest(the_copy, forest);
    change_forest_on_device(forest);
    for (struct forest_block *block = forest->blocks; block < forest->blocks + forest->block_count; block++)
        for (size_t i = 0; block->kind == EDGE_IN_BYTES && i < block->bytes; i++) block->host[i]++;
    assert_ok(ferry_download(the_copy));
    check_forest(the_copy, forest);
}

static struct forest_recipe random_recipe(uint64_t random) {
    static const unsigned shares[] = {0, 0, 1, 30, 900}, longs[] = {0, 0, 1, 10};
    struct forest_recipe recipe = {.bytes = random_below(&random, 3) ? 20 * KIB << random_below(&random, 5) : 4 * MIB,
                                   .roots = random_below(&random, 2) ? 1 : 1 + random_below(&random, 10000),
                                   .shared_per_mille = shares[random_below(&random, COUNT(shares))],
                                   .long_per_mille = longs[random_below(&random, COUNT(longs))],
                                   .heaps = 1 + random_below(&random, 2) * 7};
    for (int kind = 0; kind < EDGE_KINDS; kind++)
        recipe.weights[kind] = random_below(&random, 3) ? 0 : 1 + (unsigned)random_below(&random, 8);
    recipe.weights[random_below(&random, 2) ? EDGE_NULL : EDGE_BYTES]++;
    recipe.bytes += recipe.roots * sizeof(Branch);
    return recipe;
}

TEST(random_forests) {
    const char *seeds = getenv("FERRY_TEST_SEEDS");
    for (uint64_t seed = 1, last = (seeds ? strtoull(seeds, NULL, 10) : 120) / 4; seed <= last; seed++) {
        const struct forest_recipe recipe = random_recipe(seed);
        struct forest forest = make_forest(&recipe, seed);
        live(&forest, (ferry_options){0});
        end_case(NULL);
    }
}

/* Several threads read the rows of such a table while its description waits. */
TEST(a_list_of_long_tables_with_lengths) {
    struct forest forest =
        make_forest(&(struct forest_recipe){6 * MIB, 1, {[EDGE_JAGGED] = 1}, .long_per_mille = 1000, .heaps = 1}, 1);
    live(&forest, (ferry_options){0});
}

/* With one thread, nothing depends on timing. Only a segment whose size was guessed is a whole number of units. */
TEST(a_large_tree_is_sent_early_into_at_most_half_more_memory) {
    struct forest forest = make_forest(&TREE, 1);
    assert_ok(upload_forest(&the_copy, &forest, (ferry_options){.threads = 1, .reshape = 1}));
    const size_t needed = ferry_count(the_copy).device_bytes;
    release_the_copy();
    live(&forest, (ferry_options){.threads = 1});
    assert_int_not_equal(needed % SEGMENT_UNIT, 0);
    assert_int_equal(ferry_count(the_copy).device_bytes % SEGMENT_UNIT, 0);
    assert_in_range(ferry_count(the_copy).device_bytes, needed, needed + needed / 2);
}

TEST(a_copy_that_was_sent_early_follows_a_change_of_shape) {
    struct forest forest = make_forest(&TREE, 2);
    assert_ok(upload_forest(&the_copy, &forest, (ferry_options){0}));
    Branch *leaf = (Branch *)forest.blocks[forest.block_count - 1].host;
    for (size_t b = forest.block_count - 1; forest.blocks[b].kind != EDGE_BRANCH;)
        leaf = (Branch *)forest.blocks[--b].host;
    forest.blocks[forest.block_count] = (struct forest_block){keep(3 * MIB), NULL, 3 * MIB, EDGE_BYTES};
    leaf->edges[0] = (struct edge){memset(forest.blocks[forest.block_count].host, 7, 3 * MIB), 3 * MIB, EDGE_BYTES};
    forest.slots[forest.slot_count++] = (struct forest_slot){&leaf->edges[0].to, forest.block_count++};
    forest.bytes += 3 * MIB;
    assert_ok(ferry_update(the_copy));
    check_forest(the_copy, &forest);
}

/* The last element of the root is described when most has been sent. */
static struct forest rows_and_one_more(void) {
    return make_forest(&(struct forest_recipe){12 * MIB, 40000, {[EDGE_BYTES] = 1}, .heaps = 1}, 3);
}

TEST(blocks_that_touch_are_found_after_much_was_sent) {
    struct forest forest = rows_and_one_more();
    Branch *last = &forest.roots[forest.root_count - 1];
    unsigned char *pair = memset(keep(200), 9, 200);
    last->edges[0] = (struct edge){pair, 100, EDGE_BYTES};
    last->edges[1] = (struct edge){pair + 100, 100, EDGE_BYTES};
    assert_ok(upload_forest(&the_copy, &forest, (ferry_options){0}));
    const Branch moved = PEEK(((Branch *)ferry_device(the_copy))[forest.root_count - 1]);
    assert_ptr_equal(moved.edges[1].to, (char *)moved.edges[0].to + 100);
    assert_true(device_holds(moved.edges[0].to, pair, 200));
}

TEST(a_mistake_is_named_after_much_was_sent) {
    struct forest forest = rows_and_one_more();
    forest.roots[forest.root_count - 1].edges[0] = (struct edge){(void *)(UINT64_C(1) << 60), 1, EDGE_BYTES};
    assert_fails(upload_forest(&the_copy, &forest, (ferry_options){0}), FERRY_BAD_DESCRIPTION, "^root[39999]");
}

static atomic_int described, inner_failures;

static void upload_now_and_then(const Branch *branch) {
    if (atomic_fetch_add(&described, 1) % 10000 != 9999) return;
    int values[] = {(int)branch->value, 2, 3};
    ferry_copy *copy;
    if (FERRY_UPLOAD(&copy, Vector, &((Vector){values, 3}), 1, NULL) != FERRY_OK || ferry_download(copy) != FERRY_OK)
        inner_failures++;
    ferry_release(copy);
}

/* The outer upload has borrowed the ring by then. */
TEST(a_description_may_upload_while_its_graph_is_being_sent) {
    struct forest forest = make_forest(&TREE, 4);
    forest.on_branch = upload_now_and_then;
    assert_ok(upload_forest(&the_copy, &forest, (ferry_options){0}));
    assert_true(described > 40000);
    assert_int_equal(inner_failures, 0);
    check_forest(the_copy, &forest);
}

SUITE(CASE(random_forests), CASE(a_list_of_long_tables_with_lengths),
      CASE(a_large_tree_is_sent_early_into_at_most_half_more_memory),
      CASE(a_copy_that_was_sent_early_follows_a_change_of_shape), CASE(blocks_that_touch_are_found_after_much_was_sent),
      CASE(a_mistake_is_named_after_much_was_sent), CASE(a_description_may_upload_while_its_graph_is_being_sent))
