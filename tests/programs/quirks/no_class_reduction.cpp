#include <complex>
#pragma omp declare reduction(+ : std::complex<double> : omp_out += omp_in)
int main() {
  std::complex<double> sum = 1;
#pragma omp target teams distribute parallel for reduction(+ : sum)
  for (int i = 0; i < 32; i++) sum += std::complex<double>(i, 1);
  return sum != std::complex<double>(497, 32);
}
