/* A first kernel. One description replaces three cudaMalloc, three cudaMemcpy and three cudaFree. */
#include "check.h"

typedef struct {
    int n;
    float *a, *b, *sum;
} Vectors;

FERRY_DESCRIBE(Vectors, v) {
    FERRY_IN(FERRY_ARRAY(v->a, v->n));
    FERRY_IN(FERRY_ARRAY(v->b, v->n));
    FERRY_OUT(FERRY_ARRAY(v->sum, v->n));
}

__global__ void add(Vectors *v) {
    int i = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    if (i < v->n) v->sum[i] = v->a[i] + v->b[i];
}

int main(void) {
    enum { N = 100000 };
    static float a[N], b[N], sum[N];
    for (int i = 0; i < N; i++) {
        a[i] = (float)i;
        b[i] = (float)(2 * i + 1);
    }
    Vectors vectors = {N, a, b, sum};

    ferry_copy *copy;
    check(FERRY_UPLOAD(&copy, Vectors, &vectors, 1, NULL));
    add<<<(N + 255) / 256, 256>>>((Vectors *)ferry_device(copy));
    check(ferry_download(copy));

    for (int i = 0; i < N; i++)
        if (sum[i] != (float)(3 * i + 1)) fail("a sum is wrong");
    printf("%d sums are correct on %s\n", N, ferry_device_name(copy));
    ferry_release(copy);
    return 0;
}
