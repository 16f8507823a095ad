// A template's sum serves a number and `std::complex` alike.
#include <complex>

template <class T> T sum_of(const T *values, int count) {
  T sum = 0;
#pragma acc parallel loop reduction(+:sum) copyin(values[0:count])
  for (int i = 0; i < count; i++) sum += values[i];
  return sum;
}

int main() {
  double reals[64];
  std::complex<double> waves[64];
  for (int i = 0; i < 64; i++) {
    reals[i] = i;
    waves[i] = {1.0, 2.0};
  }
  return !(sum_of(reals, 64) == 2016 && sum_of(waves, 64) == std::complex<double>(64, 128));
}
