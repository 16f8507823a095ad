// A routine reads a global that `enter data` put on the device: the output must link and see the value 3.
// beyond-gcc: GCC lets a routine use only globals under `declare create` or `copyin`.
double gain;
#pragma acc routine seq
static inline double scaled(double x) { return gain * x; }
int main(void) {
  double a[16];
  gain = 3;
#pragma acc enter data copyin(gain)
#pragma acc parallel loop copyout(a)
  for (int i = 0; i < 16; i++) a[i] = scaled(i);
#pragma acc exit data delete(gain)
  return a[15] != 45;
}
// one-way: GCC 12 lets no routine use a global under `link`
