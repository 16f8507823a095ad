// OpenMP has an arm of its own, with other statements, and it does not fetch `b`.
void fetch(double *a, double *b, int n) {
#ifdef _OPENACC
#pragma acc update self(a[0:n], b[0:n])
#else
  n = n - 1;
#pragma omp target update from(a[0:n + 1])
#endif
}
