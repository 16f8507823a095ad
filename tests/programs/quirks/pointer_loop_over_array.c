int main(void) {
  int a[16] = {0}, *p;
#pragma acc parallel loop copy(a)
  for (p = a; p < a + 16; p++) *p += 1;
  return a[0] != 1 || a[15] != 1;
}
