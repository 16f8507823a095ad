#include <stdlib.h>

struct grid { int count; int cells[8]; int *weights; };

static void fill(struct grid *g) {
#pragma omp target map(from: g->cells[1:4]) map(tofrom: g->count)
  for (int i = 1; i <= 4; i++) g->cells[i] = i + g->count++;
}

static void weigh(struct grid *g) {
#pragma omp target map(tofrom: g[1].weights[0:8]) map(to: g[1].cells)
  for (int i = 0; i < 8; i++) g[1].weights[i] += g[1].cells[i];
}

int main(void) {
  struct grid g[2] = {{0}, {0}};
  g[1].weights = calloc(8, sizeof(int));
  g[1].cells[7] = 9;
  fill(&g[1]);
  weigh(g);
#pragma omp target enter data map(to: g)
  fill(g);
  weigh(g);
#pragma omp target exit data map(from: g)
  return !(g[0].cells[4] == 7 && g[1].count == 4 && g[1].weights[4] == 14 && g[1].weights[7] == 18);
}
