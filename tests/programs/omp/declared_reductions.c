// Reductions that the program defines keep their meaning, under a built-in name too, and on present data.
typedef struct { double value; int place; } best;
#pragma omp declare reduction(max : best : omp_out = omp_in.value > omp_out.value ? omp_in : omp_out) \
  initializer(omp_priv = omp_orig)
static void add(long *to, long from) { *to += from; }
#pragma omp declare reduction(total : long : add(&omp_out, omp_in))

int main(void) {
  double v[32];
  best b = {-1, -1};
  long sum = 4;
  for (int i = 0; i < 32; i++) v[i] = i == 7 ? 100 : i;
#pragma omp target data map(sum)
#pragma omp target teams distribute parallel for reduction(max : b) reduction(total : sum) map(to : v)
  for (int i = 0; i < 32; i++) {
    sum += 2;
    if (v[i] <= b.value) continue;
    b.value = v[i], b.place = i;
  }
  return b.place != 7 || sum != 68;
}
