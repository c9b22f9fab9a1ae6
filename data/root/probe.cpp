// Light headers only: the target's compiler reads them under emulation.
#include <cstdint>
#include <cstdio>
#include <typeinfo>

extern "C" double mix(const float* values, int count, int64_t divisor);

struct Shape {
  virtual ~Shape() = default;
  virtual double size() const {
    const float sides[] = {3, 4};
    throw mix(sides, 2, 2);
  }
};

int main() {
  static const Shape* volatile shape = new Shape;
  try {
    shape->size();
  } catch (double size) {
    std::printf("%s %g\n", typeid(Shape).name(), size);
  }
}
