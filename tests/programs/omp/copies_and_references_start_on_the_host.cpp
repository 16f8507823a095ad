// A firstprivate array is whole although the device holds a part, and a reference is reduced wherever its data is.
static void add_up(const int *values, int &sum) {
#pragma omp target teams distribute parallel for reduction(+:sum) map(tofrom: sum) map(to: values[0:8]) nowait depend(inout: sum)
  for (int i = 0; i < 8; i++) sum += values[i];
#pragma omp taskwait
}

int main() {
  int weights[8] = {1, 2, 3, 4, 5, 6, 7, 8}, copy[8], sum = 0;
#pragma omp target data map(to: weights[2:3])
  {
    weights[3] = 40;
#pragma omp target teams distribute firstprivate(weights) map(from: copy)
    for (int i = 0; i < 8; i++) copy[i] = weights[i];
  }
  add_up(copy, sum);
  // The second region needs the result of the first.
  for (int round = 0; round < 2; round++) {
#pragma omp target teams distribute parallel for reduction(+:sum) map(to: copy) nowait depend(inout: sum)
    for (int i = 0; i < 8; i++) sum += copy[i];
  }
#pragma omp taskwait
  return sum != 3 * 72;
}
