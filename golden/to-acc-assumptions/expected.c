#pragma omp requires unified_shared_memory

#pragma acc routine vector
static void clear(int n, int *a) {
#pragma acc loop vector
  for (int i = 0; i < n; i++) a[i] = 0;
}

void g(int n, int *a) {
  clear(n, a);
// accomp: allow(unknown-declaration)
#pragma acc parallel copy(a[0:n]) num_gangs(1)
  {
    clear(n, a);
    a[0] = table[0];
  }
}

void f(int n, int *a, int big) {
  int ticket = 0, sum = 0, carry = 0;
  // The teams share one copy of each scalar, and the host keeps its own.
#pragma acc parallel loop reduction(+: sum) copyin(ticket, sum) copy(a[0:n])
  for (int i = 0; i < n; i++) {
#pragma acc atomic capture
    a[i] = ticket++;
    sum++;
  }
#pragma acc parallel loop gang firstprivate(carry) copy(a[0:n])
  for (int i = 0; i < n; i++) a[i] = carry++;
#pragma omp target parallel for if(parallel: big)
  for (int i = 1; i < n; i++) a[i] += big ? 1 : a[i - 1];
#pragma omp target data map(a[0:n])
  {
#pragma omp parallel for shedule(static)
    for (int i = 0; i < n; i++) a[i] = 0;
  }
#ifdef GPU
#pragma acc parallel loop copy(a[0:n])
#endif
#if !(defined(GPU))
#pragma omp parallel for
#endif
  for (int i = 0; i < n; i++) a[i] = 0;
}
