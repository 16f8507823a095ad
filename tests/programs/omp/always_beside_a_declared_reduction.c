// `always` copies a variable that a declared reduction combines.
struct pair { int x, y; };
#pragma omp declare reduction(both : struct pair : omp_out.x += omp_in.x, omp_out.y += omp_in.y) initializer(omp_priv = {0, 0})

int main(void) {
  struct pair total = {4, 4};
#pragma omp target enter data map(alloc: total)
#pragma omp target teams distribute reduction(both: total) map(always, tofrom: total)
  for (int i = 1; i <= 4; i++) total.x += i, total.y += 1;
#pragma omp target exit data map(release: total)
  return total.x != 14 || total.y != 8;
}
