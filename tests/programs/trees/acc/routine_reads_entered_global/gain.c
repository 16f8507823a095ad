#include "gain.h"
double gain, unused;
double scaled(double x) { return gain * x; }
// one-way: GCC 12 lets no routine use a global under `link`
