// A host lambda holds a pointer to mapped data by value; called in a loop on the device, it must use the device copy.
// not-linked: GCC 12 has no way to mark a lambda that the host makes.
template <class Body> void for_each(int n, Body body) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; i++) body(i);
}
int main() {
  double *a = new double[32]();
#pragma omp target data map(tofrom: a[0:32])
  for_each(32, [=](int i) { a[i] = i; });
  return a[31] != 31;
}
