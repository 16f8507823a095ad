int main(void) {
  int bins[4] = {1, 1, 1, 1};
#pragma omp target teams distribute parallel for reduction(+: bins[0:4])
  for (int i = 0; i < 32; i++) bins[i % 4] += 2;
  return bins[3] != 17;
}
