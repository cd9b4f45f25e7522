/* What the compilers of expressions and of statements share. */
#ifndef NC_AWK_EMIT_H
#define NC_AWK_EMIT_H

#include "awk/code.h"
#include "awk/tree.h"

#define EMIT(...) emit_words((const int32_t[]){__VA_ARGS__}, NC_COUNT(((const int32_t[]){__VA_ARGS__})))
void emit_words(const int32_t *words, size_t count);
/* The next instruction belongs to this node. */
void mark(const node *n);

/* Starts as {0}. Until it is placed, the jumps to it are a list linked through their targets. */
typedef struct {
    int32_t at, waiting;
    bool is_placed;
} label;
/* The last operand of a jump. */
void emit_target(label *target);
void emit_jump(label *target);
void place_label(label *target);

void compile_value(const node *n);
void compile_effect(const node *n);
/* Jumps if the truth of `n` is `when`. */
void compile_branch(const node *n, bool when, label *target);
void compile_as(const node *n, usage use);
/* Pops a value into it. */
void compile_store(const node *target);
/* Pushes the array if need be, and then the key. Returns the `array` operand. */
int32_t compile_subscripts(const node *n);

#endif
