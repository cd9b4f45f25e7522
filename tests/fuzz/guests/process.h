/* A guest's process, for a guest that is compiled natively: each input starts from the same globals and an empty heap,
 * and may exit at any point. It has no files, and its output goes nowhere. */
#ifndef TESTS_FUZZ_GUESTS_PROCESS_H
#define TESTS_FUZZ_GUESTS_PROCESS_H

#include <stddef.h>

/* Each target defines this. The text is in the guest's heap and a NUL follows it. `variant` is any number. */
void guest_compile(char *text, size_t len, unsigned variant);

#endif
