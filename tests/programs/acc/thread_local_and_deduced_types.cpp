// A thread's own variable and a structured binding reach a region by value, and `auto` may hide a pointer.
// beyond-gcc: GCC 12 keeps the host's address in a pointer that no clause names
#include <utility>
#include <vector>
thread_local int offset;
int main() {
  std::vector<int> v(8);
  auto p = v.data();
  offset = 100;
#pragma acc data copyout(p[0:8])
  {
    auto [scale, shift] = std::make_pair(3, 1);
#pragma acc parallel loop present(p)
    for (int i = 0; i < 8; i++) p[i] = scale * i + shift + offset;
  }
  return v[7] != 122;
}
