// A store that one iteration makes is no race.
double lone(double *a, int n) {
  double s = 0, t;
#pragma omp target teams loop map(a[0:n], s)
  for (int i = 0; i < n; i++)
    if (i == 99) s += a[i];
#pragma omp target teams loop map(a[0:n], t)
  for (int i = 0; i < n; i++)
    if (a[i] > 0 && (n - 1 == i)) {
      t = a[i];
      a[i] = t * t;
    }
#pragma omp target teams loop map(a[0:n], s) // missing-reduction
  for (int i = 0; i < n; i++) {
    if (i == 0) s += a[i];
    if (i == n - 1) s += a[i];
  }
#pragma omp target teams loop map(a[0:n], s) // missing-reduction
  for (int i = 0; i < n; i++)
    if (i == a[i]) s += a[i];
#pragma omp target teams loop collapse(2) map(a[0:n], s) // missing-reduction
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      if (i == 0) s += a[j];
  return s + t;
}
