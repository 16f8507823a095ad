// A condition, a chunk or `simd` may be what makes a dependence safe.
// parallel-loops: 2
static void shift(int n, int *to, const int *from, int apart) {
#pragma omp target parallel for if(parallel: apart)
  for (int i = 0; i < n; i++) to[i] = from[i] + 1;
}

int main(void) {
  int a[65] = {0}, sums[16] = {0}, last;
#pragma omp target data map(a)
  shift(64, a + 1, a, 0);
#pragma omp target parallel for schedule(static, 4)
  for (int i = 0; i < 64; i++) sums[i / 4] += a[i];
#pragma omp target simd
  for (int i = 0; i < 64; i++) a[i] = a[i + 1];
#pragma omp target map(from: last)
#pragma omp simd
  for (last = 0; last < 8; last++) a[last] = 0;
#pragma omp target teams distribute parallel for
  for (int i = 0; i < 16; i++) sums[i]++;
  return a[63] != 64 || sums[1] != 23 || last != 8;
}
