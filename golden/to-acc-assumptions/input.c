#pragma omp requires unified_shared_memory

static void clear(int n, int *a) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) a[i] = 0;
}

void g(int n, int *a) {
  clear(n, a);
// accomp: allow(unknown-declaration)
#pragma omp target map(a[0:n])
  {
    clear(n, a);
    a[0] = table[0];
  }
}

void f(int n, int *a, int big) {
  int ticket = 0, sum = 0, carry = 0;
  // The teams share one copy of each scalar, and the host keeps its own.
#pragma omp target
#pragma omp teams distribute parallel for reduction(+: sum) schedule(static, 1)
  for (int i = 0; i < n; i++) {
#pragma omp atomic capture
    a[i] = ticket++;
    sum++;
  }
#pragma omp target teams distribute parallel for firstprivate(carry)
  for (int i = 0; i < n; i++) a[i] = carry++;
#pragma omp target parallel for if(parallel: big)
  for (int i = 1; i < n; i++) a[i] += big ? 1 : a[i - 1];
#pragma omp target data map(a[0:n])
  {
#pragma omp parallel for shedule(static)
    for (int i = 0; i < n; i++) a[i] = 0;
  }
#ifdef GPU
#pragma omp target
#endif
#pragma omp parallel for
  for (int i = 0; i < n; i++) a[i] = 0;
}
