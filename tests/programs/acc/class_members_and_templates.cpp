// Members, `this`, references, templates, lambdas and range loops in compute regions.
// beyond-gcc: GCC 12 takes no `this` in a data clause.
#include <vector>

template <typename T> class Field {
 public:
  explicit Field(int n) : n_(n), scale_(2), data_(new T[n]) {
#pragma acc enter data copyin(this[0:1]) create(data_[0:n_])
  }
  ~Field() {
#pragma acc exit data delete(data_[0:n_], this[0:1])
    delete[] data_;
  }
  void fill() {
    T value;
#pragma acc parallel loop present(this, data_[0:n_])
    for (int i = 0; i < n_; ++i) {
      value = scale_ * i;
      data_[i] = value;
    }
  }
  void sum(T &result) const;

 private:
  int n_;
  T scale_;
  T *data_;
};

template <typename T> void Field<T>::sum(T &result) const {
#pragma acc parallel loop present(this->data_[0:n_]) reduction(+:result)
  for (int i = 0; i < n_; ++i) result += data_[i];
}

int main() {
  Field<long> field(20000);
  field.fill();
  long total = 0;
  field.sum(total);

  std::vector<int> v(1000, 1);
  int *p = v.data();
  auto add = [=](int amount) {
    int tmp;
#pragma acc parallel loop copy(p[0:1000])
    for (int i = 0; i < 1000; ++i) {
      tmp = p[i] + amount;
      p[i] = tmp;
    }
  };
  add(4);
  return total != 20000L * 19999 || v[999] != 5;
}
