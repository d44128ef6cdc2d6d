/* A copy that lives long: heat spreads along a rod for a thousand steps, after one upload. A kernel swaps the two
 * buffers, the host reads one of them every ten steps, and halfway it adds heaters. A plain CPU run goes alongside. */
#include "check.h"

#include <math.h>

typedef struct {
    double power;
    long cell;
} Heater;

typedef struct {
    int cells, heater_count;
    double *now, *next;
    Heater *heaters;
} Rod;

FERRY_DESCRIBE(Rod, rod) {
    FERRY_ARRAY(rod->now, rod->cells);
    FERRY_ARRAY(rod->next, rod->cells);
    FERRY_IN(FERRY_ARRAY(rod->heaters, rod->heater_count));
}

enum { CELLS = 4096, STEPS = 1000 };

__host__ __device__ static void heat_cell(Rod *rod, int i) {
    double left = rod->now[i > 0 ? i - 1 : i], right = rod->now[i < rod->cells - 1 ? i + 1 : i];
    rod->next[i] = (left + 2 * rod->now[i] + right) / 4;
    for (int k = 0; k < rod->heater_count; k++)
        if (rod->heaters[k].cell == i) rod->next[i] += rod->heaters[k].power;
}

__host__ __device__ static void swap_buffers(Rod *rod) {
    double *old = rod->now;
    rod->now = rod->next;
    rod->next = old;
}

__global__ void heat(Rod *rod) { heat_cell(rod, (int)(blockIdx.x * blockDim.x + threadIdx.x)); }
__global__ void advance(Rod *rod) { swap_buffers(rod); }

static void add_heaters(Rod *rod, int count) {
    Heater *heaters = (Heater *)realloc(rod->heaters, (size_t)(rod->heater_count + count) * sizeof *heaters);
    if (!heaters) fail("out of memory");
    for (int k = rod->heater_count; k < rod->heater_count + count; k++) {
        heaters[k].cell = (100 + 397 * k) % rod->cells;
        heaters[k].power = 1 + k;
    }
    rod->heaters = heaters;
    rod->heater_count += count;
}

static Rod make_rod(void) {
    Rod rod = {CELLS, 0, (double *)allocate(CELLS, sizeof(double)), (double *)allocate(CELLS, sizeof(double)), NULL};
    add_heaters(&rod, 2);
    return rod;
}

static void free_rod(Rod *rod) {
    free(rod->now);
    free(rod->next);
    free(rod->heaters);
}

static void compare(const double *got, const double *expected) {
    for (int i = 0; i < CELLS; i++)
        if (!(fabs(got[i] - expected[i]) <= 1e-12 * (1 + expected[i]))) fail("the rod differs from the CPU's");
}

int main(void) {
    Rod rod = make_rod(), plain = make_rod();
    ferry_copy *copy;
    check(FERRY_UPLOAD(&copy, Rod, &rod, 1, NULL));
    Rod *on_device = (Rod *)ferry_device(copy);

    for (int step = 1; step <= STEPS; step++) {
        heat<<<CELLS / 256, 256>>>(on_device);
        advance<<<1, 1>>>(on_device);
        for (int i = 0; i < CELLS; i++) heat_cell(&plain, i);
        swap_buffers(&plain);

        /* After an odd number of swaps the device's `now` is the twin of the host's `next`. A fetch follows it. */
        if (step % 10 == 1) {
            check(FERRY_FETCH(copy, rod.now, rod.cells));
            compare(rod.now, plain.now);
        }
        /* The heaters and their count go up. The temperatures and the swap stay as they are on the device. */
        if (step == STEPS / 2 + 3) {
            add_heaters(&rod, 30);
            add_heaters(&plain, 30);
            check(ferry_reshape(copy));
            if (ferry_moved(copy)) on_device = (Rod *)ferry_device(copy);
        }
    }

    check(ferry_download(copy));
    compare(rod.now, plain.now);
    compare(rod.next, plain.next);
    printf("%d steps are correct on %s\n", STEPS, ferry_device_name(copy));
    ferry_release(copy);
    free_rod(&rod);
    free_rod(&plain);
    return 0;
}
