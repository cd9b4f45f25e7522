#ifndef NP_LAUNCHER_H
#define NP_LAUNCHER_H

#define NP_LIBRARY "libnacre-python.so"

typedef int np_program_fn(int argc, char **argv);
/* The program's main(), in the wheel's library. */
__attribute__((visibility("default"))) np_program_fn nacre_program;

#endif
