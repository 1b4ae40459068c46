// What the code that @hawk.kernel generates needs, beside hawk/kernel.hpp.
#pragma once

#include "hawk/kernel/python_arrays.hpp"
#include "hawk/kernel/python_numbers.hpp"
