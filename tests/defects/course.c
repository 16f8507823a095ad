// A line with a defect names its code in a comment. No other line may get a finding.
#include <stdio.h>
#include <stdlib.h>

void unknown(void);
static int verbose(void) { return 1; }
static void fetch(double *any, int n) {
#pragma acc update self(any[0:n])
}

void on_the_host(double *heat, double *flux, int n) {
#pragma acc data copy(heat[0:n], flux[0:n])
  {
#pragma acc parallel loop
    for (int i = 0; i < n; i++) heat[i] += 1;
#pragma acc update self(flux[0:n])
    if (verbose()) {
      printf("%f\n", heat[0]); // stale-read
    }
#pragma acc parallel loop
    for (int i = 0; i < n; i++) heat[i] += flux[i];
#pragma acc update self(heat[0:n])
    printf("%f\n", heat[0]);
#pragma acc parallel loop
    for (int i = 0; i < n; i++) heat[i] += 1;
    fetch(heat, n);
    printf("%f\n", heat[0]);
#pragma acc parallel loop
    for (int i = 0; i < n; i++) heat[i] += 1;
    unknown();
    printf("%f\n", heat[0]);
#pragma acc parallel loop
    for (int i = 1; i < n; i++) heat[i] += 1;
    printf("%f\n", heat[0]);
#pragma acc parallel loop
    for (int i = 0; i < n; i++) heat[i] += 1;
#ifndef MANAGED
#pragma acc update self(heat[0:n])
#endif
    printf("%f\n", heat[0]);
  }
}

void by_another_name(double *field, int n, int on_device) {
  double *same = field;
#pragma acc data copy(field[0:n])
  {
#pragma acc parallel loop
    for (int i = 0; i < n; i++) field[i] += 1;
#pragma acc update self(same[0:n])
    printf("%f\n", field[0]);
    if (on_device) {
#pragma acc parallel loop
      for (int i = 0; i < n; i++) field[i] += 1;
    }
    if (!on_device) printf("%f\n", field[0]);
  }
}

double on_the_device(double *level, int n) {
  double peak = 0;
#pragma acc data copy(level[0:n], peak)
  {
    level[0] = 5;
    peak = -1;
#pragma acc update device(peak)
#pragma acc parallel loop reduction(max: peak)
    for (int i = 0; i < n; i++) peak = level[i] > peak ? level[i] : peak; // stale-read
  }
  return peak;
}

double queued(double *east, double *west, int n) {
#pragma acc parallel loop present(east[0:n]) async(1)
  for (int i = 0; i < n; i++) east[i] += 1;
#pragma acc parallel loop present(east[0:n], west[0:n]) async(2)
  for (int i = 0; i < n; i++) west[i] = east[i]; // missing-wait
#pragma acc parallel loop present(west[0:n]) async(3) wait(2)
  for (int i = 0; i < n; i++) west[i] *= 2;
#pragma acc update self(west[0:n]) async(3)
#pragma acc wait(2)
  double first = west[0]; // missing-wait
#pragma acc wait
#pragma acc update self(east[0:8]) async(1)
  first += east[8];
#pragma acc wait(1)
  return first + east[0];
}

int shares_memory(void) {
  int is_apart = 1;
#pragma acc serial copyin(is_apart)
  is_apart = 0;
  return !is_apart;
}

static void relax(double *held, double *forgotten, int n) {
#pragma acc parallel loop present(held[0:n])
  for (int i = 0; i < n; i++) held[i] += 1;
#pragma acc parallel loop present(forgotten[0:n]) // absent-data
  for (int i = 0; i < n; i++) forgotten[i] += 1;
}

static double probe(double *kept, int n) {
#pragma acc parallel loop copy(kept[0:n])
  for (int i = 0; i < n; i++) kept[i] += 1;
  return kept[0]; // stale-read
}

int main(void) {
  int n = 100;
  double *one = calloc(n, sizeof *one), *two = calloc(n, sizeof *two), *three = malloc(n * sizeof *three);
#pragma acc data copy(one[0:n])
  {
    relax(one, two, n);
    probe(one, n);
  }
#pragma acc parallel loop copyout(three[n]) // subscript-as-length
  for (int i = 0; i < n; i++) three[i] = i;
}
