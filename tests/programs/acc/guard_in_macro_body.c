// A macro's body may test the guard.
#define OFFLOADS (defined(_OPENACC))
int main(void) {
  int a[4] = {0};
  #pragma acc parallel loop copy(a)
  for (int i = 0; i < 4; i++) a[i] = i;
#if OFFLOADS
  return a[3] != 3;
#else
  return 1;
#endif
}
