/* sed: a script is parsed into a list of commands, which then runs once for each line. */
#ifndef NC_SEARCH_SED_H
#define NC_SEARCH_SED_H

#include "search/scan.h"

/* The exit statuses for a bad script, an input that cannot be opened, and any other failure. */
enum { NC_SED_BAD_SCRIPT = 1, NC_SED_BAD_INPUT = 2, NC_SED_PANIC = 4 };

typedef struct {
    bool is_quiet, is_extended, is_separate, is_posix, is_sandboxed, is_unbuffered, follows_links;
    char delimiter;
    int64_t line_length;
    const char *backup; /* NULL unless files are edited in place; "" for no backup */
    unsigned locale;    /* nc_locale_flags() */
} nc_sed_options;

/* A last line without a delimiter is written without one, until something follows it. */
typedef struct {
    nc_writer *writer;
    bool owes_delimiter;
} nc_sed_output;

/* A file that w, W or R names. Commands that name the same one share it. */
typedef struct nc_sed_file {
    const char *path;
    bool is_input, is_open;
    nc_reader reader;
    nc_writer writer;
    nc_sed_output output;
    struct nc_sed_file *next;
} nc_sed_file;

typedef struct {
    enum {
        NC_SED_NO_ADDRESS,
        NC_SED_LINE,     /* number */
        NC_SED_EVERY,    /* number~step */
        NC_SED_LAST,     /* $ */
        NC_SED_REGEX,    /* regex, which is NULL for the last one used */
        NC_SED_MORE,     /* +step */
        NC_SED_MULTIPLE, /* ~step */
    } kind;
    uint64_t number, step;
    nc_regex *regex;
} nc_sed_address;

/* A part of a replacement. */
typedef struct {
    char kind;         /* 't' for text, 'g' for a group, or the letter of \U, \L, \E, \u or \l */
    size_t start, len; /* of the text, in the command's; a group's number is `start` */
} nc_sed_piece;

typedef struct {
    nc_regex *regex;
    NC_LIST(nc_sed_piece) pieces;
    size_t last_group;
    uint64_t occurrence;
    bool is_global, prints, evaluates, prints_before_evaluating;
} nc_sed_substitution;

typedef struct {
    uint32_t from, to;
} nc_sed_pair;

typedef struct {
    NC_LIST(nc_sed_pair) pairs;
    bool is_bytewise; /* `bytes` is all that is needed */
    unsigned char bytes[256];
} nc_sed_translation;

typedef struct {
    char name;
    bool is_negated;
    nc_sed_address first, last;
    enum { NC_SED_BEFORE_RANGE, NC_SED_IN_RANGE, NC_SED_AFTER_RANGE } range;
    uint64_t range_end;
    nc_buffer text; /* of a, i, c, e, r and s, or a label */
    int64_t number; /* of q, Q and l, or -1 */
    size_t target;  /* where b, t, T and a skipped { go */
    nc_sed_file *file;
    nc_sed_substitution *substitution;
    nc_sed_translation *translation;
} nc_sed_command;

/* One -e or -f. */
typedef struct {
    const char *path; /* NULL for an expression */
    size_t start, end;
} nc_sed_source;

typedef struct {
    nc_sed_options options;
    nc_buffer text; /* the sources, with a newline between them */
    NC_LIST(nc_sed_source) sources;
    NC_LIST(nc_sed_command) commands;
    nc_sed_file *files;
} nc_sed_script;

/* The pattern space or the hold space. */
typedef struct {
    nc_buffer text;
    bool is_terminated;
} nc_sed_space;

/* The input files as one stream, and where their lines go. */
typedef struct {
    const nc_sed_options *options;
    char **paths; /* those not yet opened; it ends in NULL */
    nc_reader reader;
    bool is_open, is_fresh; /* a fresh file has not yet given a line */
    const char *name;       /* of the file that gave the last line */
    uint64_t line_number;
    nc_sed_output output;
    nc_writer edit;
    char *edited_path;
} nc_sed_stream;

/* sed_parse.c. It exits if the script is bad. */
void nc_sed_parse(nc_sed_script *script);

/* sed_text.c */
/* Takes what follows a backslash if it spells a byte, as \n and \x41 do. Otherwise it takes nothing and returns -1. */
int nc_sed_take_escape(const char **at, const char *end);
size_t nc_sed_decode(const nc_sed_options *options, uint32_t *character, const char *at, const char *end);
void nc_sed_parse_replacement(nc_sed_command *command, nc_span text);
/* Writes the result to `out`, and returns false if nothing was replaced. */
bool nc_sed_substitute(const nc_sed_options *options, const nc_sed_command *command, nc_regex *regex, nc_buffer *out,
                       nc_span text);
void nc_sed_translate(const nc_sed_options *options, const nc_sed_translation *table, nc_buffer *out, nc_span text);
/* The text as l shows it, in lines of `width`. */
void nc_sed_list(nc_writer *out, nc_span text, int64_t width, char delimiter);

/* sed_stream.c */
/* Appends the next line to `space`. Returns false at the end of the last file. */
bool nc_sed_read(nc_sed_stream *stream, nc_sed_space *space);
/* Whether the last line read is the one that $ means. */
bool nc_sed_is_last(nc_sed_stream *stream);
/* Closes the current file, and puts its edited copy in its place. */
void nc_sed_close(nc_sed_stream *stream);

/* sed_run.c. Returns the exit status. */
int nc_sed_run(nc_sed_script *script, char **paths);

#endif
