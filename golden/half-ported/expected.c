#define N 64
int main(void) {
  double a[N], b[N], c[N], s = 0, t;
  int i, j;
  for (i = 0; i < N; i++) a[i] = i, b[i] = 0, c[i] = 1;
#pragma omp target enter data map(to: a) map(alloc: b)
  {
#pragma omp target teams distribute parallel for num_teams(2) private(t)
    for (i = 0; i < N; i++) {
      t = 0;
#pragma omp simd reduction(+:t)
      for (j = 0; j < 20000; j++) t += a[i];
      b[i] = t / 20000;
    }
  }
#pragma omp target exit data map(from: b) map(release: a)
  if (b[5] != 5) return 1;
#pragma omp target enter data map(to: a)
#pragma omp target enter data map(to: c)
#pragma omp target teams distribute parallel for reduction(+: s)
  for (i = 0; i < N; i++) { s += a[i]; c[i] = 2; a[i] = 3; }
#pragma omp target update from(c[0:4])
#pragma omp target exit data map(release: c) map(from: a)
  return s != 2016 || c[3] != 2 || c[4] != 1 || a[9] != 3;
}
