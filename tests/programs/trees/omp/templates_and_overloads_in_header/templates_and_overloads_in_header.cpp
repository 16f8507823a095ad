// A region reaches a template, an operator and a table in a header, and an overload that is defined below it.
#include <cstdio>
#include "shapes.h"
static void show(const char *text) { std::FILE *file = std::fopen("/dev/null", "w"); std::fputs(text, file); std::fclose(file); }
static double show(double x) { return x; }
int main() {
  double r[8];
  show("start");
#pragma omp target teams distribute parallel for map(from : r)
  for (int i = 0; i < 8; i++) {
    geo::Point p{1.0 * i, 1};
    p += p;
    r[i] = weigh(p, i) + p.sum() + late(show(0.5));
  }
  return r[3] != 72 + 7 + 1;
}
double late(double x) { return 2 * x; }
double late(int x) { return x; }
