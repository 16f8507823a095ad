#define PRAGMA(...) _Pragma(#__VA_ARGS__)
#ifdef USE_GPU
#define GPU(...) PRAGMA(acc __VA_ARGS__)
#endif
#ifndef GPU
#define GPU(...)
#endif
#ifdef SMALL
#define SHAPE vector_length(32)
#define FIELDS a
#else
#define SHAPE
#define FIELDS a, b
#endif
#define SUM(op, v) PRAGMA(acc parallel loop reduction(op:v))
#define DEFINE_SQUARE(T) \
  void square_##T(T *p, int n) { T t; PRAGMA(acc parallel loop copy(p[0:n])) for (int i = 0; i < n; i++) { t = p[i]; p[i] = t * t; } }
#if defined(_OPENACC)
#define ENTER(v) PRAGMA(acc enter data copyin(v))
#define LEAVE(v) PRAGMA(acc exit data copyout(v))
#elif defined(_OPENMP)
#define ENTER(v) PRAGMA(omp target enter data map(to: v))
#define LEAVE(v)
#endif
static double a[100], b[100];

DEFINE_SQUARE(float)

double f(void) {
  double s = 0;
  ENTER(a)
  GPU(update device(a));
#pragma acc parallel loop copy(FIELDS) \
    SHAPE
  for (int i = 0; i < 100; i++) a[i] = i;
#pragma acc parallel loop FROM_BUILD
  for (int i = 0; i < 100; i++) b[i] = i;
  SUM(+, s)
  for (int i = 0; i < 100; i++) s += a[i];
  LEAVE(a)
  return s;
}
