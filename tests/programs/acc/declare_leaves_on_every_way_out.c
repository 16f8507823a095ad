// beyond-gcc: GCC 12 takes no section in `declare`.
/* Data under `declare` leaves on every way out of its block, so a later call never finds a stale copy. */
#include <stdio.h>
#define N 8

double scale[2] = {2, 3};
double linked[N];
double *shifts;
#pragma acc declare copyin(scale[0:2]) link(linked) create(shifts)

#ifdef _OPENACC
#pragma acc routine seq
#endif
static double scaled(double x, int i) { return scale[0] * x + linked[i] + shifts[i]; }

static int on_device(const double *a) {
  double sum = 0;
#pragma acc parallel loop present(a[0:N]) reduction(+ : sum)
  for (int i = 0; i < N; i++) sum += a[i];
  return (int)sum;
}

static int step(double *a, int way) {
  double offset = way, result[N];
  static double work[N];
#pragma acc declare copy(a[0:N]) copyin(offset)
#pragma acc declare create(work, result)
#pragma acc parallel loop
  for (int i = 0; i < N; i++) {
    work[i] = result[i] = offset;
    a[i] += work[i];
  }
  if (way == 1) return on_device(a); /* needs the data */
  if (way == 2)
    return 0;
  switch (way) {
  case 3: return 0;
  case 4: goto done;
  }
#ifndef NEVER_DEFINED
  if (way == 5) return 0;
#endif
done:
  return 0;
}

static void blocks(double *a) {
  for (int k = 0; k < 4; k++) {
#pragma acc declare copy(a[0:N])
#pragma acc parallel loop
    for (int i = 0; i < N; i++) a[i] += 1;
    if (k == 0) continue;
    if (k == 2) break;
  }
}

int main(void) {
  double a[N], table[N];
  int errors = 0;
  for (int way = 1; way <= 6; way++) {
    for (int i = 0; i < N; i++) a[i] = 10;
    errors += step(a, way) != (way == 1 ? 11 * N : 0);
    errors += a[N - 1] != 10 + way;
  }
  for (int i = 0; i < N; i++) a[i] = 0, linked[i] = i, table[i] = 100;
  blocks(a);
  shifts = table;
#pragma acc parallel loop copy(a) copyin(linked, shifts[0:N])
  for (int i = 0; i < N; i++) a[i] = scaled(a[i], i);
  for (int i = 0; i < N; i++) errors += a[i] != 106 + i;
  printf("%d errors\n", errors);
  return errors != 0;
}
// one-way: GCC 12 lets no routine use a global under `link`
