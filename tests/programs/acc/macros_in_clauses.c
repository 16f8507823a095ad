/* Macros stand for a directive's words, for its clauses, and for lists of variables. */
// not-kept: its macros have to be written out
#define N 32
#define FIELDS a, b
#define TEMPORARIES t
#define WHOLE(p) p[0:N]
#define NOTHING
#define SPREAD parallel loop LEVELS
#define LEVELS gang vector
#define SUM(x) reduction(+ : x)
int main(void) {
  double a[N], b[N], c[N], *p = c, t, s = 0;
#pragma acc data copyout(FIELDS, WHOLE(p))
  {
#pragma acc SPREAD private(TEMPORARIES) SUM(s) NOTHING
    for (int i = 0; i < N; i++) {
      t = i;
      a[i] = b[i] = p[i] = t;
      s += t;
    }
  }
  return s != 496 || a[5] + b[5] + c[5] != 15;
}
