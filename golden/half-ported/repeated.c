int main(void) {
  double a[16] = {0}, t, s = 0;
#ifdef _OPENACC
#pragma acc data copy(a)
  {
#pragma acc parallel loop reduction(+:s)
    for (int i = 0; i < 16; i++) { t = i; a[i] = t; s += t; }
  }
#else
#pragma omp target data map(to: a)
  {
#pragma omp target teams distribute parallel for
    for (int i = 0; i < 16; i++) { t = i; a[i] = t; s += t; }
  }
#endif
  double q = 0;
#if defined(_OPENMP)
#pragma omp target teams distribute parallel for
  for (int k = 0; k < 16; ++k) q += a[k];
#elif defined(_OPENACC)
#pragma acc parallel loop reduction(+:q)
  for (int i = 0; i < 16; i++) q += a[i];
#endif
  return a[3] != 3 || s != 120 || q != 120;
}
