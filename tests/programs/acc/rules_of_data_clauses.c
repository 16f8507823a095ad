// The rules of data clauses on parts, absent data and conditions.
int linked[4];
#pragma acc declare link(linked)

int main(void) {
  int a[8] = {0}, b[8] = {0}, never = 0, none = 0, *p = a, *q = b;

  // A part of what is present is present, and an element may stand in a clause.
#pragma acc data copy(a, b[3])
#pragma acc serial present(a[2:3], b[3])
  { a[2] = 1, b[3] = 2; }
  if (a[2] != 1 || b[3] != 2) return 1;

  // A section of no elements moves nothing, and `readonly` is only a promise.
#pragma acc parallel loop copyin(readonly: a) copyout(q[0:none])
  for (int i = 0; i < none; i++) q[i] = a[i];
  if (b[3] != 2) return 2;

  // `no_create` uses what is present, and allocates nothing for what is not.
#pragma acc data copy(a)
#pragma acc serial no_create(a, q[0:8])
  {
    a[0] = 3;
    if (never) q[0] = 3;
  }
  if (a[0] != 3 || b[0] != 0) return 3;

  // A true `self`, like a false `if`, runs on the host's data, and its clauses do nothing.
#pragma acc serial self(!never) copyin(a)
  a[1] = 4;
  if (a[1] != 4) return 4;

  // A false `if` on an exit leaves the data there, and an update of absent data may be waived.
#pragma acc enter data copyin(a)
#pragma acc exit data delete(a) if(never)
#pragma acc serial present(a)
  a[5] = 5;
#pragma acc update self(b) if_present
#pragma acc exit data copyout(a)
  if (a[5] != 5) return 5;

  // `host_data` leaves an address alone if its condition is false, or if it may be absent and is.
  int *first, *second;
#pragma acc data copy(p[0:8])
#pragma acc host_data use_device(p) if(never)
  first = p;
#pragma acc host_data use_device(q) if_present
  second = q;
  if (first != a || second != b) return 6;

  // A linked global gets its storage from a data clause.
  linked[1] = 6;
#pragma acc serial copy(linked)
  linked[2] = linked[1] + 1;
  return linked[2] == 7 ? 0 : 7;
}
