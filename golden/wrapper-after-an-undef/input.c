#include "loops.h"

double a[100];

void fill(double t) {
  LOOP(private(t))
  for (int i = 0; i < 100; i++) { t = i; a[i] = t * t; }
  LOOP()
  for (int i = 0; i < 100; i++) a[i]++;
}
