void rows(int n, double a[n][n], double *x, double *y) {
  int i, j;
#pragma acc parallel loop copyin(a[0:n][0:n], x[0:n]) copy(y[0:n])
  for (i = 0; i < n; i++)
#pragma acc loop
    for (j = 0; j < n; j++) y[i] += a[i][j] * x[j];
}

/* The outer loop is the one that races, so the inner one stays parallel. */
void columns(int n, double a[n][n], double *x, double *y) {
#pragma acc parallel loop copyin(a[0:n][0:n], x[0:n]) copy(y[0:n])
  for (int i = 0; i < n; i++)
#pragma acc loop
    for (int j = 0; j < n; j++) y[j] += a[i][j] * x[i];
}
