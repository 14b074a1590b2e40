/* A program may be started as an argument of the loader: "ld.so --library-path lib ./server". */
#pragma once

/* The program that the process runs: `executable` itself, unless that is the loader. */
char *ls_see_through_loader(int pid, const char *executable, char *const *command);
