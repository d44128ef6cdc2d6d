/* Net -> Layer -> float **, there and back. The kernel calls the function that the CPU program calls. */
#include "swarm.h"

__global__ void step(Net *swarm, int n) {
    int i = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    if (i > 0 && i < n) follow(&swarm[i], &swarm[0]);
}

int main(void) {
    enum { NETS = 5000, STEPS = 3 };
    Net *swarm = make_swarm(NETS), *expected = make_swarm(NETS);

    ferry_copy *copy;
    check(FERRY_UPLOAD(&copy, Net, swarm, NETS, NULL));
    for (int i = 0; i < STEPS; i++) step<<<(NETS + 255) / 256, 256>>>((Net *)ferry_device(copy), NETS);
    check(ferry_download(copy));

    for (int i = 0; i < STEPS; i++) step_on_cpu(expected, NETS);
    if (!same_swarms(swarm, expected, NETS)) fail("the swarm differs from the CPU's");
    printf("%d nets, with %zu pointers, are correct on %s\n", NETS, ferry_count(copy).pointers,
           ferry_device_name(copy));
    ferry_release(copy);

    free_swarm(swarm, NETS);
    free_swarm(expected, NETS);
    return 0;
}
