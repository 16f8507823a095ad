void double_halo(int *halo, int width, int rows) {
  int count = width * rows;
#pragma omp target enter data map(to: halo[0:count])
  if (count) {
#pragma omp target teams distribute parallel for map(alloc: halo[0:count])
    for (int i = 0; i < count; i++) halo[i] *= 2;
  }
#pragma omp target exit data map(from: halo[0:count])
}
