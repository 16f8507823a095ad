#include <stdlib.h>
struct list { int *q; };

static void refresh(int *p, int n) {
#pragma omp target enter data map(to: p[0:n])
#pragma omp target update to(p[0:n])
#pragma omp target map(always, tofrom: p[0:n])
  for (int i = 0; i < n; i++) p[i] += 1;
#pragma omp target exit data map(from: p[0:n])
}

int main(void) {
  struct list l = {calloc(4, sizeof(int))};
  int seen;
  refresh(l.q, 0);
  refresh(l.q, 4);
#pragma omp target data map(to: l) map(to: l.q[0:4])
  {
    l.q[2] = 7;
#pragma omp target update to(l.q[2:1])
#pragma omp target map(from: seen)
    seen = l.q[0] + l.q[2];
  }
  return seen != 8;
}
