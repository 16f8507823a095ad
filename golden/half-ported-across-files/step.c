static void twice(int *a, int n) {
#pragma acc parallel loop present(a[0:n])
  for (int i = 0; i < n; i++) a[i] *= 2;
}

void step(int *a, int n) { twice(a, n); }
