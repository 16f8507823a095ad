int main(void) {
  int a[8] = {0}, n = 1, k = 5, last = 0, w[2] = {1, 2};
#pragma omp target data map(to: n)
  {
    n = 7;
#pragma omp target teams distribute parallel for map(from: a) map(alloc: n)
    for (int i = 0; i < 8; i++) a[i] = n;
  }
  if (a[1] != 1) return 1;
#pragma omp target teams distribute parallel for map(tofrom: a)
  for (int i = 0; i < 8; i++) a[i] = k;
  if (a[1] != 5) return 2;
#pragma omp target map(tofrom: a, last)
  { last = a[2]; }
  if (last != 5) return 3;
#pragma omp target map(tofrom: a) firstprivate(w)
  { w[0] = 9; k = 3; last = 1; a[0] = w[0] + w[1] + k; }
  if (a[0] != 14 || w[0] != 1 || k != 5 || last != 5) return 4;
#pragma omp target teams distribute parallel for
  for (int i = 0; i < 4; i++) a[i] = 0;
  if (a[6] != 5) return 5;
#pragma omp target teams distribute parallel for map(tofrom: a[2:4])
  for (int i = 2; i < 6; i++) a[i] = 8;
  if (a[5] != 8) return 6;
  int m = 3;
#pragma omp target teams distribute parallel for reduction(*: m)
  for (int i = 0; i < 4; i++) m *= 2;
  return m != 48 ? 7 : 0;
}
