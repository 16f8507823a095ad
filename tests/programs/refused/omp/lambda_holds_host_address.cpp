// OpenACC would leave the host's address in the lambda.
void fill(double *a, int n) {
  auto set = [=](int i) { a[i] = i; };
#pragma omp target teams distribute parallel for map(from : a[0:n])
  for (int i = 0; i < n; i++) set(i);
}
