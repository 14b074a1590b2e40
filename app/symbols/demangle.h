/* Turns a linker's symbol into the name that its author wrote. */
#pragma once

#include <glib.h>

/* Demangles C++ (with parameters, without the return type) and Rust (without the hash), and drops what
 * compilers add to their copies of a function, such as ".isra.0" or ".cold". */
char *ls_demangle(const char *symbol);

gboolean ls_symbol_is_rust(const char *symbol);

/* The length of a demangled function's name without its parameters and qualifiers. */
gsize ls_function_name_length(const char *function);
