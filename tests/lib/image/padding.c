/* Padding is stored as zeros, and nothing else is lost with it. */
#include "image/images.h"

enum { OLD_HEAP = 0xa5 };

static void *dirty(size_t bytes) { return memset(keep(bytes), OLD_HEAP, bytes); }

typedef struct {
    char kind;
    double value;
    unsigned flag : 1;
} Cell;

typedef struct {
    char kind;
    long length;
    char mark, letters[];
} Text;

FERRY_DESCRIBE(Text, text) { FERRY_SIZE((long)offsetof(Text, letters) + text->length); }

typedef struct {
    int count;
    Cell *cells, **rows;
    long double *wide;
    Text *text;
    unsigned char *bytes;
    short byte_count;
} Sheet;

FERRY_DESCRIBE(Sheet, s) {
    FERRY_ARRAY(s->cells, s->count);
    FERRY_ROWS(s->rows, 1, 1);
    FERRY_ARRAY(s->wide, 1);
    FERRY_OBJECT(Text, s->text);
    FERRY_BYTES(s->bytes, s->byte_count);
}

/* Field by field, so that the padding stays as it was. */
static Cell *new_cells(int count) {
    volatile Cell *cells = dirty((size_t)count * sizeof *cells);
    for (int i = 0; i < count; i++) cells[i].kind = (char)(i % 100), cells[i].value = i % 16, cells[i].flag = 1;
    return (Cell *)cells;
}

static Sheet *new_sheet(int count) {
    volatile Sheet *sheet = dirty(sizeof *sheet);
    sheet->count = count;
    sheet->cells = new_cells(count);
    sheet->rows = NEW(Cell *, 1);
    sheet->rows[0] = new_cells(1);
    sheet->wide = dirty(sizeof(long double));
    *(volatile long double *)sheet->wide = 1.5L;
    sheet->text = dirty(sizeof(Text) + 8);
    sheet->text->kind = 't', sheet->text->length = 10, sheet->text->mark = 'm';
    memcpy(sheet->text->letters, "0123456789", 10); /* NOLINT(bugprone-not-null-terminated-result) */
    sheet->bytes = NULL, sheet->byte_count = 0;
    return (Sheet *)sheet;
}

static void assert_whole(const Sheet *s, int count) {
    for (int i = 0; i < count; i++)
        assert_true(s->cells[i].kind == i % 100 && s->cells[i].value == i % 16 && s->cells[i].flag);
    assert_true(s->count == count && s->rows[0]->flag && *s->wide == 1.5L && s->text->kind == 't' &&
                s->text->mark == 'm');
    assert_memory_equal(s->text->letters, "0123456789", 10);
}

TEST(no_old_heap_byte_is_stored) {
#if defined(__clang__) ? __clang_major__ < 14 : __GNUC__ < 12
    skip(); /* this compiler cannot tell where padding is */
#endif
    for (const int *count = (const int[]){1, 7, 50000, 0}; *count; count++) {
        const struct image image =
            saved(new_sheet(*count), 1, FERRY_TYPE(Sheet), &(ferry_options){.skip = FERRY_SKIP_CHECKSUM});
        assert_null(memmem(image.bytes, image.size, (unsigned char[]){OLD_HEAP, OLD_HEAP, OLD_HEAP}, 3));
        Sheet *root = loaded(image, 1, FERRY_TYPE(Sheet), NULL);
        assert_whole(root, *count);
        ferry_unload(root);
    }
}

TEST(padding_that_another_view_uses_is_kept) {
    for (uint64_t round = 0, seed = 15; round < 200; round++) {
        Sheet *sheet = new_sheet(1 + (int)random_below(&seed, 200));
        const size_t bytes = (size_t)sheet->count * sizeof(Cell), start = random_below(&seed, bytes);
        sheet->bytes = (unsigned char *)sheet->cells + start;
        sheet->byte_count = (short)random_below(&seed, bytes - start + 1);
        Sheet *root = loaded(saved(sheet, 1, FERRY_TYPE(Sheet), NULL), 1, FERRY_TYPE(Sheet), NULL);
        assert_whole(root, sheet->count);
        assert_memory_equal(root->bytes, sheet->bytes, (size_t)sheet->byte_count);
        ferry_unload(root);
    }
}

typedef struct {
    long first;
    Cell cells[5];
    long last;
    char kind;
} Table;

FERRY_DESCRIBE(Table, table) {}

/* gcc 12 clears the padding of such an array in a loop, and may then misplace all that follows. */
TEST(fields_after_a_long_array_of_structs_are_kept) {
    const Table *table = dirty(sizeof *table);
    Table *root = loaded(saved(table, 1, FERRY_TYPE(Table), NULL), 1, FERRY_TYPE(Table), NULL);
    assert_true(root->kind == table->kind && root->last == table->last);
    for (int i = 0; i < 5; i++) assert_memory_equal(&root->cells[i].value, &table->cells[i].value, sizeof(double));
    ferry_unload(root);
}

SUITE(CASE(no_old_heap_byte_is_stored), CASE(fields_after_a_long_array_of_structs_are_kept),
      CASE(padding_that_another_view_uses_is_kept))
