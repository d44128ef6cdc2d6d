/* A kernel changes pointers: it mirrors a tree and fills in each node's parent. They come back as host pointers. */
#include "check.h"

typedef struct Node {
    int key;
    struct Node *left, *right, *parent;
} Node;

FERRY_DESCRIBE(Node, node) {
    FERRY_OBJECT(Node, node->left);
    FERRY_OBJECT(Node, node->right);
    FERRY_REFERENCE(node->parent);
}

enum { DEPTH = 12, NODES = (1 << DEPTH) - 1 };

/* Mirrors one level. The bits of a thread's number lead it to its node. */
__global__ void mirror(Node *node, int level) {
    unsigned path = blockIdx.x * blockDim.x + threadIdx.x;
    if (path >> level) return;
    for (int i = 0; i < level; i++) node = path >> i & 1 ? node->right : node->left;
    Node *left = node->left;
    node->left = node->right;
    node->right = left;
    node->left->parent = node->right->parent = node;
}

/* A search tree of the keys from `first` to `end - 1`. */
static Node *make_tree(int first, int end) {
    if (first == end) return NULL;
    Node *node = (Node *)allocate(1, sizeof *node);
    node->key = (first + end) / 2;
    node->left = make_tree(first, node->key);
    node->right = make_tree(node->key + 1, end);
    return node;
}

/* In a mirrored tree the keys count down. */
static void check_and_free(Node *node, const Node *parent, int *keys_left) {
    if (!node) return;
    check_and_free(node->left, node, keys_left);
    if (node->key != --*keys_left || node->parent != parent) fail("a link is wrong");
    check_and_free(node->right, node, keys_left);
    free(node);
}

int main(void) {
    Node *root = make_tree(0, NODES);

    ferry_copy *copy;
    check(FERRY_UPLOAD(&copy, Node, root, 1, NULL));
    for (int level = 0; level < DEPTH - 1; level++) mirror<<<NODES / 256, 256>>>((Node *)ferry_device(copy), level);
    check(ferry_download(copy));
    const char *device = ferry_device_name(copy);
    ferry_release(copy);

    int keys_left = NODES;
    check_and_free(root, NULL, &keys_left);
    if (keys_left != 0) fail("nodes are missing");
    printf("%d nodes are relinked correctly on %s\n", NODES, device);
    return 0;
}
