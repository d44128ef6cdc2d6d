/* Many arrays behind one `int **` go to the GPU, are changed and come back. This needs no description. */
#include "check.h"

enum { ROWS = 10, COLUMNS = 12 };

__global__ void square(int **rows) {
    int *value = &rows[blockIdx.x][threadIdx.x];
    *value *= *value;
}

int main(void) {
    int **rows = (int **)allocate(ROWS, sizeof *rows);
    for (int i = 0; i < ROWS; i++) {
        rows[i] = (int *)allocate(COLUMNS, sizeof **rows);
        for (int j = 0; j < COLUMNS; j++) rows[i][j] = i - j;
    }

    ferry_copy *copy;
    check(FERRY_UPLOAD_ROWS(&copy, rows, ROWS, COLUMNS, NULL));
    square<<<ROWS, COLUMNS>>>((int **)ferry_device(copy));
    check(ferry_download(copy));

    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLUMNS; j++)
            if (rows[i][j] != (i - j) * (i - j)) fail("a square is wrong");
    printf("%d rows are correct on %s\n", ROWS, ferry_device_name(copy));
    ferry_release(copy);

    for (int i = 0; i < ROWS; i++) free(rows[i]);
    free(rows);
    return 0;
}
