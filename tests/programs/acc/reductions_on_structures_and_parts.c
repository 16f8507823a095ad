// A reduction on a structure reduces each member, and one on a part leaves the rest of its variable shared.
// beyond-gcc: GCC reduces only scalars
// one-way: its translation declares a reduction
struct sums { double u, v; };
typedef struct { int top[2]; struct sums inner; } peaks;

int main(void) {
  struct sums s = {1, 0}, t = {0, 7}, each[2] = {{0, 0}, {0, 0}};
  peaks p = {{-5, -5}, {0, 0}};
  int h[12] = {0};
  double z[4][4] = {{0}};
#pragma acc enter data copyin(t)
#pragma acc parallel loop reduction(+:s, t.u, h[0], h[1]) copy(h)
  for (int i = 2; i < 12; i++) {
    s.u += 1;
    s.v += 2;
    t.u += t.v;
    h[0] += 1;
    h[1] += 2;
    h[i] = i;
  }
#pragma acc exit data copyout(t)
  if (s.u != 11 || s.v != 20 || t.u != 70 || h[0] != 10 || h[1] != 20 || h[5] != 5) return 1;

#pragma acc parallel loop reduction(max:p) reduction(+:each, z[1:2][0:3])
  for (int i = 0; i < 8; i++) {
    if (i - 10 > p.top[i % 2]) p.top[i % 2] = i - 10;
    each[i % 2].v += 1;
    z[1][2] += 1;
  }
  return p.top[0] != -4 || p.top[1] != -3 || each[1].v != 4 || z[1][2] != 8;
}
