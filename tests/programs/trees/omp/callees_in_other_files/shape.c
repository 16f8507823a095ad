#include "shape.h"
static double square(double x) { return x * x; }
double shape(double x) { return twice(square(x)); }
double shift(double x) { return x + 1; }
