// `always` starts a reduction from the host's value, also through a reference.
static void add_up(int &sum) {
#pragma omp target data map(alloc: sum)
#pragma omp target teams distribute reduction(+: sum) map(always, tofrom: sum)
  for (int i = 1; i <= 4; i++) sum += i;
}

int main() {
  int sum = 5;
  add_up(sum);
  return sum != 15;
}
