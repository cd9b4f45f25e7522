/* How SQLite and its shell are built. It is included before each of their files. */
#ifndef NC_SQLITE_CONFIG_H
#define NC_SQLITE_CONFIG_H

#define HAVE_LOCALTIME_R 1
#define HAVE_NANOSLEEP 1
#define HAVE_READLINK 1
#define HAVE_LSTAT 1
#define USE_PREAD 1

#define SQLITE_THREADSAFE 0
#define SQLITE_DEFAULT_MEMSTATUS 0
#define SQLITE_MAX_MMAP_SIZE 0
#define SQLITE_MAX_VARIABLE_NUMBER 250000
#define SQLITE_EXTRA_INIT nc_sqlite_add_vfs

#define SQLITE_ENABLE_EXPLAIN_COMMENTS 1
#define SQLITE_ENABLE_FTS5 1
#define SQLITE_ENABLE_MATH_FUNCTIONS 1
#define SQLITE_ENABLE_PERCENTILE 1
#define SQLITE_OMIT_DEPRECATED 1
#define SQLITE_OMIT_LOAD_EXTENSION 1
#define SQLITE_OMIT_SHARED_CACHE 1
#define SQLITE_UNTESTABLE 1

/* Unlike plain WASI, the sandbox has popen(). */
#ifdef NC_SQLITE_SHELL
#include <sqlite3.h>
#undef SQLITE_WASI
#endif

#endif
