// Members are mapped without their structure, and an update leaves an attached pointer as it is.
// not-linked: the GPU's C library lacks what the host's `assert` calls
// one-way: rows are attached apart from their entries
#include <assert.h>
#include <stdlib.h>
typedef const int weights[2];
static weights weight = {1, 3};
struct vec { int n, spare; double *q; };

static void fill(struct vec *v) {
#pragma omp target teams distribute parallel for map(to: v->n) map(from: v->q[0:v->n])
  for (int i = 0; i < v->n; i++) v->q[i] = weight[1];
}

int main(void) {
  struct vec s = {4, 0, calloc(4, sizeof(double))}, t = {1, 2, NULL};
  double *before = s.q;
  fill(&s);
#pragma omp target map(s.q[0:4])
  s.q[0] += s.n;
#pragma omp target enter data map(to: t.n, t.spare)
#pragma omp target
  t.spare += t.n;
#pragma omp target exit data map(from: t.n, t.spare)

#pragma omp target data map(to: s) map(s.q[0:4])
  {
#pragma omp target
    {
      assert(s.n == 4);
      s.spare = s.q[0];
    }
#pragma omp target update from(s)
  }
  int *p = calloc(4, sizeof *p), *table[2] = {p, calloc(4, sizeof *p)};
#pragma omp target map(p, p[:4])
  p[3] = 1;
#pragma omp target map(table[0:2], table[0][0:4], table[1][0:4])
  table[1][2] = table[0][3];
  return s.q != before || s.spare != 7 || t.spare != 3 || table[1][2] != 1;
}
