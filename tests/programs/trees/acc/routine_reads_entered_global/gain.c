#include "gain.h"
double gain, unused;
double scaled(double x) { return gain * x; }
