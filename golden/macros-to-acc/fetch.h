static void fetch(double *a, int n) {
  ON_DEVICE(update from(a[0:n]))
}
