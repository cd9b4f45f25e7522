/* The stack machine's instructions. Each is a word, and then a word for each operand that its comment names.
 *
 * A slot is a global's index, or the complement of a parameter's. Where an operand is `right` or `array`, it may
 * instead be ON_STACK, and the value is popped.
 *
 * Changing something takes two steps with nothing between: an instruction that sets the machine's place, and one that
 * works on the place. For a field or a special variable, a third then passes the change on. */
#ifndef NC_AWK_CODE_H
#define NC_AWK_CODE_H

#include <stdint.h>

#define ON_STACK INT32_MIN

/* What is wanted of a variable or an element. */
typedef enum {
    USE_SCALAR,
    USE_PLACE, /* it pushes nothing */
    USE_ARRAY,
    USE_ARGUMENT, /* whatever it is, so that a function may make it an array */
    USE_ANY,      /* whatever it is, to look at */
    USE_SETTLED   /* the same, but if it is untyped it becomes a scalar */
} usage;

typedef enum {
    OP_LOAD,     /* slot */
    OP_PLACE,    /* slot */
    OP_VARIABLE, /* slot, usage */
    OP_ELEMENT,  /* array, usage; the key is above the array */
    OP_SYMBOL,   /* usage; an element of SYMTAB */
    OP_LIST_SYMBOLS,
    OP_COUNT_FIELDS, /* brings NF up to date */
    OP_FIELD,
    OP_FIELD_AT,     /* index */
    OP_FIELD_NUMBER, /* index */
    OP_PLACE_FIELD,
    OP_PLACE_VALUE, /* a place that nothing else can see */
    OP_POP,
    OP_COPY,

    OP_SET,       /* slot */
    OP_SET_FIELD, /* the value is below the index */
    OP_STEP,      /* slot, amount */
    OP_STORE,
    OP_MODIFY,     /* operation, keeps */
    OP_INCREMENT,  /* amount, keeps; what it keeps is the old value */
    OP_APPEND,     /* count */
    OP_SUBSTITUTE, /* is_global */
    OP_STORE_LINE, /* pushes the result of OP_GETLINE */
    OP_UPDATE_FIELD,
    OP_UPDATE_SPECIAL,

    OP_ADD,         /* right */
    OP_SUBTRACT,    /* right */
    OP_MULTIPLY,    /* right */
    OP_ARITHMETIC,  /* right, operation */
    OP_SIGN,        /* operation */
    OP_CONCATENATE, /* count */

    /* A target comes last. `when` says whether to jump if the test holds, or if it fails. */
    OP_JUMP,              /* target */
    OP_IF_TRUE,           /* when, target */
    OP_IF_COMPARES,       /* right, set of IF_*, target */
    OP_IF_MATCHES,        /* right, when, target */
    OP_IF_RECORD_MATCHES, /* slot, when, target */
    OP_IF_IN,             /* array, when, target */
    OP_IF_CASE,           /* slot, target; it pops only if it jumps */
    OP_ITERATE,
    OP_IF_KEY,    /* target; pushes the next key and jumps, if there is one */
    OP_IF_RECORD, /* target; reads a record and jumps, if there is one */

    OP_DELETE, /* array */
    OP_CLEAR,
    OP_PRINT,         /* count, redirection; the destination is on top */
    OP_PRINTF,        /* count, redirection */
    OP_GETLINE,       /* redirection, has_target */
    OP_BUILTIN,       /* builtin, count */
    OP_CALL,          /* function, count */
    OP_CALL_INDIRECT, /* count; the name is on top */
    OP_UNDEFINED,     /* function, count */
    OP_RETURN,
    OP_NEXT, /* skips_file */
    OP_EXIT, /* has_status */
    OP_STOP
} opcode;

#endif
