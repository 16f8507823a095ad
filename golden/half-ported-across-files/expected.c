void step(int *a, int n);

void run(int *a, int n) {
#pragma omp target enter data map(to: a[0:n])
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; i++) a[i] = i;
  step(a, n);
#pragma omp target exit data map(from: a[0:n])
}
