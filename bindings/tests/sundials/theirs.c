#include "theirs.h"

#include <test_nvector.c>
