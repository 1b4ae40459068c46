#include <hawk/kernel.hpp>

HAWK_KERNEL(scale, Real x, hawk::Param<Real> a, hawk::Mutable<Real> y) {
  y = a * x;
}
