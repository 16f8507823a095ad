// Device code calls a constructor, an operator and a member with no mark. Each needs `acc routine`.
// not-linked: GCC 12 has no aliases for nvptx, which a constructor outside its class needs.
struct Vec {
  double x, y;
  Vec(double x, double y);
  double norm() const;
};
Vec::Vec(double x, double y) : x(x), y(y) {}
double Vec::norm() const { return x * x + y * y; }
Vec operator+(const Vec &a, const Vec &b) { return Vec(a.x + b.x, a.y + b.y); }
int main() {
  double r[8];
#pragma omp target teams distribute parallel for map(from : r)
  for (int i = 0; i < 8; i++) {
    Vec v(i, 1);
    r[i] = (v + v).norm();
  }
  return r[2] != 20;
}
