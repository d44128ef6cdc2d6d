/* Lists that are long enough for several threads to share. */
#include "support/shapes.h"

#include <sys/mman.h>

typedef struct Item {
    long key;
    struct Item *previous;
    Link *extra;
    struct Item *next;
    int has_next;
} Item;

FERRY_DESCRIBE(Item, item) {
    FERRY_OBJECT(Item, item->previous);
    FERRY_OBJECT(Link, item->extra);
    if (item->has_next)
        FERRY_OBJECT(Item, item->next);
    else
        FERRY_HOST_ONLY(item->next);
}

enum { COUNT = 30000 };
enum style { IS_DOUBLE = 1, IS_RING = 2, HAS_EXTRAS = 4, IS_POOLED = 8, STYLES = 16 };

static size_t stride_of(unsigned style) { return style & IS_POOLED ? sizeof(Item) : 64; }
static Item *item_at(Item *first, unsigned style, size_t index) {
    return (Item *)((char *)first + index * stride_of(style));
}

static Item *new_items(unsigned style) {
    Item *first = keep_pages(COUNT * stride_of(style));
    Link *extras = NEW(Link, 2 * (size_t)COUNT);
    for (size_t i = 0; i < COUNT; i++)
        *item_at(first, style, i) = (Item){(long)i, style & IS_DOUBLE && i ? item_at(first, style, i - 1) : NULL,
                                           style & HAS_EXTRAS ? &extras[2 * i] : NULL,
                                           item_at(first, style, (i + 1) % COUNT), i + 1 < COUNT || style & IS_RING};
    return first;
}

/* Some nodes of each thread's share, and all around the first ends of shares. */
static void assert_linked(Item *first, unsigned style, size_t count) {
    assert_int_equal(ferry_count(the_copy).bytes, count * (sizeof(Item) + (style & HAS_EXTRAS ? sizeof(Link) : 0)));
    for (size_t i = 0; i < count; i += i % 4096 < 70 ? 1 : 61) {
        const Item *host = item_at(first, style, i);
        Item got;
        device_read(&got, ferry_device_of(the_copy, host), sizeof got);
        assert_int_equal(got.key, host->key);
        assert_ptr_equal(got.next, host->has_next ? ferry_device_of(the_copy, host->next) : NULL);
        assert_ptr_equal(got.previous, host->previous ? ferry_device_of(the_copy, host->previous) : NULL);
    }
}

TEST(each_style_goes_up_and_comes_back) {
    for (unsigned style = 0; style < STYLES; style++) {
        Item *first = new_items(style), *last = item_at(first, style, COUNT - 1);
        UPLOAD(Item, first, 1);
        assert_linked(first, style, COUNT);
        item_at(first, style, COUNT / 2)->key = -1;
        assert_ok(ferry_update(the_copy));
        assert_false(ferry_moved(the_copy));
        POKE(((Item *)ferry_device_of(the_copy, last))->key, -2);
        assert_ok(ferry_download(the_copy));
        assert_int_equal(last->key, -2);
        assert_int_equal(item_at(first, style, COUNT / 2)->key, -1);
        release_the_copy();
    }
}

/* The last node keeps its pointer, so only its description tells that the rest is gone. */
TEST(nothing_is_read_after_the_place_where_a_list_was_cut) {
    uint64_t seed = 1;
    for (unsigned style = 0; style < STYLES; style++) {
        const size_t count = 512 * (1 + random_below(&seed, COUNT / 512 - 1)), kept_bytes = count * stride_of(style);
        Item *first = new_items(style);
        UPLOAD(Item, first, 1);
        item_at(first, style, count - 1)->has_next = 0;
        protect((char *)first + kept_bytes, COUNT * stride_of(style) - kept_bytes, PROT_NONE);
        assert_fails(ferry_download(the_copy), FERRY_SHAPE_CHANGED, "the shape changed here");
        assert_ok(ferry_update(the_copy));
        assert_linked(first, style, count);
        release_the_copy();
    }
}

enum { LINK_STRIDE = 64 };

static Link *link_at(char *memory, size_t index) { return (Link *)(memory + index * LINK_STRIDE); }

/* The shape log has no addresses of its own for nodes with one pointer. */
TEST(singly_linked_lists_of_any_length_follow_the_host) {
    static const size_t lengths[] = {3, 100, COUNT};
    for (const size_t *length = lengths; length < lengths + COUNT(lengths); length++) {
        const size_t lists = COUNT / *length, kept = COUNT - 112, cut = (kept - 1) / *length;
        char *memory = keep_pages((size_t)COUNT * LINK_STRIDE);
        Link *roots = NEW(Link, lists), *const last = link_at(memory, kept - 1);
        for (size_t i = 0; i < COUNT; i++)
            *link_at(memory, i) = (Link){(i + 1) % *length ? link_at(memory, i + 1) : NULL, (long)i};
        for (size_t i = 0; i < lists; i++) roots[i].next = link_at(memory, i * *length);
        UPLOAD(Link, roots, lists);
        POKE(((Link *)ferry_device_of(the_copy, last))->key, -1);
        assert_ok(ferry_download(the_copy));
        assert_int_equal(last->key, -1);
        POKE(((Link *)ferry_device_of(the_copy, last))->key, -2);
        assert_ok(FERRY_DOWNLOAD(the_copy, Link, &roots[cut], 1));
        assert_int_equal(last->key, -2);

        last->next = NULL;
        for (size_t i = cut + 1; i < lists; i++) roots[i].next = NULL;
        protect(memory + kept * LINK_STRIDE, (COUNT - kept) * LINK_STRIDE, PROT_NONE);
        assert_fails(ferry_download(the_copy), FERRY_SHAPE_CHANGED, "the shape changed here");
        assert_ok(ferry_update(the_copy));
        assert_int_equal(ferry_count(the_copy).bytes, (lists + kept) * sizeof(Link));
        assert_null(PEEK(((Link *)ferry_device_of(the_copy, last))->next));
        release_the_copy();
    }
}

/* A small number is the commonest wild pointer. */
TEST(a_link_to_unmapped_memory_is_named) {
    Item *first = new_items(0);
    UPLOAD(Item, first, 1);
    item_at(first, 0, COUNT / 2)->next = (Item *)(8 * PAGE);
    assert_fails(ferry_update(the_copy), FERRY_BAD_POINTER, "unmapped");
    ferry_copy *second = NULL;
    assert_fails(FERRY_UPLOAD(&second, Item, first, 1, NULL), FERRY_BAD_POINTER, "unmapped");
}

SUITE(CASE(each_style_goes_up_and_comes_back), CASE(nothing_is_read_after_the_place_where_a_list_was_cut),
      CASE(singly_linked_lists_of_any_length_follow_the_host), CASE(a_link_to_unmapped_memory_is_named))
