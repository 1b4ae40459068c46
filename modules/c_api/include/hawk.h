/* Another spelling of <hawk/hawk.h>. */
#include "hawk/hawk.h"
