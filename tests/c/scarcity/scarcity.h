/* Runs a scenario again and again, with each of its allocations and mappings failing in turn. */
#ifndef TESTS_C_SCARCITY_H
#define TESTS_C_SCARCITY_H

#include "../check.h"

/* First each fails alone, and then with all that follow it. Nothing may leak. With `is_cold`, every trial has a new
 * process, whose pool is empty, and only mappings fail. */
void fail_each_allocation(void (*scenario)(void), bool is_cold);

/* Allocations fail only between these two. The second is implied at a scenario's end. */
void scarcity_begin(void);
void scarcity_end(void);

/* Notes the status of a call whose last argument is &check_error, and gives whether it worked. It may fail only for
 * lack of memory, or because an earlier step did. */
#define STEP(call) scarcity_step(__FILE__, __LINE__, (check_error.message[0] = 0, (call)))
bool scarcity_step(const char *file, int line, nacre_status status);

/* Unless a step has failed, the text contains `want` and is the same as it was with plenty of memory. */
#define OUTPUT(text, want) scarcity_output(__FILE__, __LINE__, text, want)
void scarcity_output(const char *file, int line, nacre_str text, const char *want);

/* Says that something has gone wrong, which it may only once an allocation has. */
#define SETBACK(why) scarcity_setback(__FILE__, __LINE__, why)
void scarcity_setback(const char *file, int line, const char *why);

#endif
