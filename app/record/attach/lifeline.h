/* Has the kernel tell a process of our death, so that it does not wait for us. From another pid namespace it
 * could not tell otherwise. */
#pragma once

typedef struct LsLifeline LsLifeline;

/* `file` is the process's memory file. NULL if that cannot be mapped. */
LsLifeline *ls_lifeline_new(int file);
void ls_lifeline_free(LsLifeline *lifeline);
