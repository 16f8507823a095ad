#include <stdlib.h>

struct grid { int count; int cells[8]; int *weights; };

static void fill(struct grid *g) {
#pragma acc serial copy(g[1].cells, g[1].count, g[1].weights[0:8])
  for (int i = 0; i < 8; i++) g[1].weights[i] = g[1].cells[i] += ++g[1].count;
}

int main(void) {
  struct grid g[2] = {{0}, {0}};
  g[1].weights = calloc(8, sizeof(int));
  fill(g);
#pragma acc enter data copyin(g)
  fill(g);
#pragma acc update self(g[1].cells, g[1].count)
#pragma acc exit data delete(g)
  return !(g[1].count == 16 && g[1].cells[0] == 10 && g[1].weights[7] == 24);
}
