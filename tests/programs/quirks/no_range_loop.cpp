int main() {
  int a[4] = {};
#pragma omp target teams distribute parallel for
  for (int &element : a) element += 1;
  return a[1] != 1;
}
