/* Nothing says that the device has this function. */
double shape(double x);
void f(double *a, int n) {
#pragma acc parallel loop copy(a[0:n])
  for (int i = 0; i < n; i++) a[i] = shape(a[i]);
}
