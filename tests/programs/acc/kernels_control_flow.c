// Loops and branches around the nests of a kernels region see the scalars that earlier nests leave.
// parallel-loops: 5
// one-way: its translation has `lastprivate` across teams.
#define N 500
static double a[N], b[N];
static int limit[1] = {3};

int main(void) {
  double largest = 1e9, last = 0, t;
  int steps = 0, i;
  for (i = 0; i < N; i++) a[i] = i;

#pragma acc kernels
  while (1) {
    const double half = 0.5;
    largest = 0;
    for (i = 0; i < N; i++) b[i] = half * a[i];
    for (i = 0; i < N; i++) {
      a[i] = b[i];
      if (a[i] > largest) largest = a[i];
    }
    steps++;
    if (largest < 10) break;
  }
  if (steps != 6 || a[64] != 1) return 1;

#pragma acc kernels
  for (i = 0; i < N; i++) {
    last = 2 * a[i];
    b[i] = last + 1;
  }
  if (last != 2 * a[N - 1]) return 2;

#pragma acc data copy(limit, a)
  {
#pragma acc serial
    limit[0] = 2;
#pragma acc kernels
    for (int round = 0; round < limit[0]; round++) {
      for (i = 0; i < N; i++) { t = a[i]; b[i] = t; }
      for (i = 0; i < N; i++) a[i] = b[N - 1 - i] + 1;
    }
  }
  return a[64] != 3;
}
