// Nothing holds the data, and neither the loop nor an allocation in sight gives its range.
void scatter(double *a, const int *at, int n) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++) a[at[i]] = 0;
}
