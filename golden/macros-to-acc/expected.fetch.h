static void fetch(double *a, int n) {
  #pragma acc update self(a[0:n]) if_present
}
