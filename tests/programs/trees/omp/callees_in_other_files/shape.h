#pragma omp declare target
double shape(double x);
#pragma omp end declare target
double shift(double x);
static inline double twice(double x) { return 2 * x; }
