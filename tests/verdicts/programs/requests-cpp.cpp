/* The same program, as C++. */
#include "requests.c" // NOLINT(bugprone-suspicious-include)
