/* The global variables, and what follows from assigning to the special ones. */
#ifndef NC_AWK_VARIABLES_H
#define NC_AWK_VARIABLES_H

#include "awk/value.h"

/* Slots in `globals`. */
enum {
    /* Assigning to these has an effect. */
    VAR_NF,
    VAR_FS,
    VAR_RS,
    VAR_OFS,
    VAR_ORS,
    VAR_FIELDWIDTHS,
    VAR_FPAT,
    VAR_IGNORECASE,
    VAR_NR,
    VAR_FNR,
    WATCHED_COUNT,

    VAR_SUBSEP = WATCHED_COUNT,
    VAR_CONVFMT,
    VAR_OFMT,
    VAR_RT,
    VAR_RSTART,
    VAR_RLENGTH,
    VAR_FILENAME,
    VAR_ARGC,
    VAR_ARGIND,
    VAR_ERRNO,
    VAR_BINMODE,
    VAR_LINT,
    VAR_PREC,
    VAR_ROUNDMODE,
    VAR_TEXTDOMAIN,
    VAR_ARGV,
    VAR_ENVIRON,
    VAR_PROCINFO,
    VAR_SYMTAB,
    VAR_FUNCTAB,
    SPECIAL_COUNT
};

/* The program's variables and constants. It moves when a slot is added, which happens only before the program runs. */
extern value *globals;
extern string *output_field_separator, *output_record_separator;

/* Takes over the reference to `v`. The name is for messages, and may be NULL. */
int add_global(const char *name, value v);
/* Returns the variable's slot, or -1. */
int find_global(const char *name);
int find_or_add_global(const char *name);
const char *name_of_global(int slot);

/* Call it after assigning to a slot below WATCHED_COUNT. */
void notice_change(int slot);
/* For -v and operands. It returns false if `word` is not of the form NAME=VALUE. */
bool assign_from_word(const char *word, bool may_add);
/* Sets ERRNO and PROCINFO["errno"]. */
void set_errno_variable(int number);

void load_environ(void);
/* Gives child processes what ENVIRON now holds. */
void export_environ(void);
void load_procinfo(void);
/* Makes SYMTAB a picture of the variables as they are now. */
void refresh_symtab(void);

#endif
