// A local pointer to rows is a declaration, although it looks like a conversion with a subscript.
typedef double real;
int main() {
  int store[4][11] = {};
  real more[4][2] = {};
  int (*a)[11] = store;
  real (*m)[2];
  m = more;
#pragma acc parallel loop copy(a[1:2][0:11], m[0:4][0:2])
  for (int i = 1; i < 3; i++) a[i][3] = m[i][1] = i;
  return store[2][3] != 2 || more[2][1] != 2;
}
