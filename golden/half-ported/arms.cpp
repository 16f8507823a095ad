#include <vector>
#ifdef _OPENACC
#include <openacc.h>
#endif
template <class T> struct Field {
  T *p; int n;
  Field(int n) : p(new T[n]()), n(n) {
#if defined(_OPENACC)
#pragma acc enter data copyin(this[0:1]) copyin(p[0:n])
#elif defined(_OPENMP)
#pragma omp target enter data map(to: p[0:n])
#endif
  }
  void fill(T v) {
    T *q = p; int m = n;
#if defined(_OPENACC)
#pragma acc parallel loop present(q[0:m])
#elif defined(_OPENMP) && defined(USE_TARGET)
#pragma omp target teams distribute parallel for
#elif defined(_OPENMP)
#pragma omp parallel for
#endif
    for (int i = 0; i < m; i++) q[i] = v + i;
  }
  void fetch() {
#ifdef _OPENACC
    acc_update_self(p, n * sizeof(T));
#endif
#ifdef _OPENMP
#pragma omp target update from(p[0:n])
#endif
  }
};
int main() {
  Field<double> f(30);
  f.fill(2);
  f.fetch();
  return f.p[5] != 7;
}
