// A mapper applies to each element of an array and to a member of another structure, and passes over a null pointer.
#include <stdlib.h>
struct vec { int n; double *q; };
struct pair { struct vec left, right; };
#pragma omp declare mapper(struct vec v) map(v, v.q[0:v.n])

int main(void) {
  struct vec *rows = calloc(3, sizeof *rows);
  rows[1] = (struct vec){4, calloc(4, sizeof(double))};
  struct pair p = {{2, calloc(2, sizeof(double))}, {0, NULL}};
#pragma omp target data map(rows[0:3])
  {
#pragma omp target teams distribute parallel for
    for (int i = 0; i < 4; i++) rows[1].q[i] = i;
#pragma omp target update from(rows[0:3])
    if (rows[1].q[3] != 3) exit(1);
#pragma omp target map(p)
    p.left.q[1] = rows[1].q[2]++;
  }
  return p.left.q[1] != 2 || rows[1].q[2] != 3;
}
