/* `make demo`: the swarm goes to a device, takes a step and comes back, by ferry and by hand, in turns. */
#include "by_hand.h"

#include <time.h>

enum { NETS = 50000, ROUNDS = 9 };

struct times {
    double up[ROUNDS], down[ROUNDS];
};

static double now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *times) {
    qsort(times, ROUNDS, sizeof *times, compare);
    return times[ROUNDS / 2];
}

/* What the default, "auto", would choose, but with the reason if that is not a GPU. */
static const char *choose_device(void) {
    const char *wanted = getenv("FERRY_DEVICE");
    const bool is_open = !wanted || !*wanted;
    const int probe = 0;
    ferry_copy *copy;
    const ferry_status status =
        ferry_upload(&copy, &probe, 1, FERRY_PLAIN(int), &(ferry_options){.device = is_open ? "cuda" : NULL});
    if (status == FERRY_NO_DEVICE && is_open) {
        printf("No GPU:  %s\n", ferry_error());
        return "cpu";
    }
    check(status);
    const char *name = ferry_device_name(copy);
    ferry_release(copy);
    return name;
}

static ferry_counts round_by_ferry(const char *name, const struct device *device, Net *swarm, double *up,
                                   double *down) {
    ferry_copy *copy;
    double start = now_ms();
    check(FERRY_UPLOAD(&copy, Net, swarm, NETS, &(ferry_options){.device = name}));
    *up = now_ms() - start;
    device->step(ferry_device(copy), NETS);
    const ferry_counts counts = ferry_count(copy);
    start = now_ms();
    check(ferry_download(copy));
    ferry_release(copy);
    *down = now_ms() - start;
    return counts;
}

static void round_by_hand(const struct packer *packer, Net *swarm, double *up, double *down) {
    double start = now_ms();
    Net *on_device = packer_upload(packer, swarm, NETS);
    *up = now_ms() - start;
    packer->device->step(on_device, NETS);
    start = now_ms();
    packer_download(packer, swarm, NETS);
    *down = now_ms() - start;
}

static void check_step(const Net *swarm, Net *expected) {
    step_on_cpu(expected, NETS);
    if (!same_swarms(swarm, expected, NETS)) fail("the swarm that came back differs from a plain CPU run");
}

static void print_times(const char *method, struct times *times, double first_up) {
    printf("%-9s %8.1f %10.1f %15.1f\n", method, median(times->up), median(times->down), first_up);
}

int main(void) {
    const char *name = choose_device();
    const struct device device = open_device(name);
    printf("Device:  %s (%s)\n", name, device.model);
    Net *swarm = make_swarm(NETS), *expected = make_swarm(NETS);

    /* The first round also pays for threads and buffers, so it is shown apart. */
    double first_ferry, first_hand, unused;
    const ferry_counts counts = round_by_ferry(name, &device, swarm, &first_ferry, &unused);
    check_step(swarm, expected);
    const double start = now_ms();
    const struct packer packer = packer_open(&device, swarm, NETS);
    const double opening = now_ms() - start;
    round_by_hand(&packer, swarm, &first_hand, &unused);
    check_step(swarm, expected);

    struct times ferry, hand;
    for (int i = 0; i < ROUNDS; i++) {
        round_by_ferry(name, &device, swarm, &ferry.up[i], &ferry.down[i]);
        check_step(swarm, expected);
        round_by_hand(&packer, swarm, &hand.up[i], &hand.down[i]);
        check_step(swarm, expected);
    }

    printf("Swarm:   %d nets, %zu pointers, %.0f MB\n", NETS, counts.pointers, (double)counts.bytes / 1e6);
    printf("Result:  right; after each step every weight equals a plain CPU run's\n\n");
    printf("%-9s %8s %10s %15s\n", "ms", "upload", "download", "first upload");
    print_times("ferry", &ferry, first_ferry);
    print_times("by hand", &hand, opening + first_hand);
    printf("\nMedians of %d rounds; the first upload also sets up buffers. ferry walks the swarm anew each time, on up "
           "to\n"
           "16 cores. By hand is one thread packing into one kept buffer, and one copy (examples/demo/by_hand.c).\n",
           ROUNDS);
    if (median(ferry.up) > median(hand.up))
        puts("ferry also looks for shared objects, so it needs more free cores to be faster. See "
             "docs/measurements.md.");

    packer_close(&packer);
    free_swarm(swarm, NETS);
    free_swarm(expected, NETS);
    return 0;
}
