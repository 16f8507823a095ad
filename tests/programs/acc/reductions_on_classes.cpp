// Complex numbers, classes and data members can be reduced.
// beyond-gcc: GCC reduces only scalars
#include <complex>

struct Tally {
  Tally() : count(1) {}
  void add(double value) { count += 1, total += value; }
  void sum(int n) {
#pragma acc parallel loop reduction(+:total)
    for (int i = 0; i < n; i++) total += i;
  }
  int count;
  double total = 0;
};

template <class T> std::complex<T> power(std::complex<T> base, int n) {
  std::complex<T> product = 2;
#pragma acc parallel loop reduction(*:product)
  for (int i = 0; i < n; i++) product *= base;
  return product;
}

int main() {
  std::complex<double> sum = 1, rows[4];
  Tally tally;
#pragma acc parallel loop reduction(+:sum, tally) copyout(rows)
  for (int i = 0; i < 4; i++) {
    std::complex<double> row = 0;
#pragma acc loop vector reduction(+:row)
    for (int j = 0; j < 8; j++) row += std::complex<double>(i, 1);
    rows[i] = row;
    sum += row;
    tally.add(i);
  }
  tally.sum(5);
  if (sum != std::complex<double>(49, 32) || rows[3] != std::complex<double>(24, 8)) return 1;
  return tally.count != 5 || tally.total != 16 || power<float>(2, 3) != 16.0f;
}
