void step(int *a, int n);

void run(int *a, int n) {
#pragma acc enter data copyin(a[0:n])
#pragma omp target enter data map(to: a[0:n])
#pragma acc parallel loop present(a[0:n])
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; i++) a[i] = i;
#pragma omp target update from(a[0:n])
  step(a, n);
#pragma omp target update to(a[0:n])
#pragma acc exit data copyout(a[0:n])
#pragma omp target exit data map(from: a[0:n])
}
