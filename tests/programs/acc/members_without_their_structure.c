// Only the data behind a pointer member is mapped, so each region copies the structure and finds that data.
// beyond-gcc: GCC 12 crashes on it.
#include <stdlib.h>
typedef struct { int n; double h, *u, *v; } Grid;

static void fill(Grid *g) {
#pragma acc data copy(g->u[0:g->n])
  {
#pragma acc parallel loop copyin(g->v[0:g->n])
    for (int i = 0; i < g->n; i++) g->u[i] = g->h * i + g->v[i];
  }
}

int main(void) {
  Grid g = {50000, 0.5, calloc(50000, sizeof(double)), calloc(50000, sizeof(double))};
  double pair[2];
  g.v[10] = 1;
  fill(&g);
  if (g.u[10] != 6) return 1;
#pragma acc data copy(g.u[0:g.n])
  {
    g.h = 2;
#pragma acc parallel loop
    for (int i = 0; i < g.n; i++) {
      pair[0] = g.h;
      pair[1] = i;
      g.u[i] = pair[0] * pair[1];
    }
  }
  for (int i = 0; i < g.n; i++)
    if (g.u[i] != 2 * i) return 2;
  return 0;
}
