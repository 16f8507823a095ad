static void scale(double *a, int n) {
  ON_DEVICE(teams distribute parallel for map(tofrom: a[0:n]))
  for (int i = 0; i < n; i++) a[i] *= 2;
}
