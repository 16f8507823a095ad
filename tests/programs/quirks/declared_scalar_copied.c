int total = 1;
#pragma omp declare target to(total)
int main(void) {
#pragma omp target
  total += 2;
#pragma omp target update from(total)
  return total != 3;
}
