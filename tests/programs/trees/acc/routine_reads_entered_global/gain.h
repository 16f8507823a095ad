extern double gain, unused;
#pragma acc routine seq
double scaled(double x);
