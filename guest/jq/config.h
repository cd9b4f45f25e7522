/* What the configure scripts of jq and Oniguruma would find. guest.mk adds the mathematical functions. */
#ifndef NC_JQ_CONFIG_H
#define NC_JQ_CONFIG_H

#define HAVE_ALLOCA_H 1
#define HAVE_INTTYPES_H 1
#define HAVE_STDINT_H 1
#define HAVE_SYS_TYPES_H 1
#define SIZEOF_INT 4
#define SIZEOF_LONG 4
#define SIZEOF_LONG_LONG 8
#define SIZEOF_VOIDP 4

#define HAVE_GETTIMEOFDAY 1
#define HAVE_GMTIME_R 1
#define HAVE_ISATTY 1
#define HAVE_LIBONIG 1
#define HAVE_LOCALTIME_R 1
#define HAVE_MEMMEM 1
#define HAVE_SETENV 1
#define HAVE_STRFTIME 1
#define HAVE_TIMEGM 1
#define HAVE_TM_TM_GMT_OFF 1
#define HAVE___THREAD 1
#define IEEE_8087 1
#define USE_DECNUM 1

/* The C library's strptime() lacks %F, %s and %z, so jq uses its own, which needs these from guest/time. */
void tzset(void);
extern char *tzname[2];

/* The start image holds hashed strings, so every process has to hash with the same seed. The seed does not show in
 * the output, and keys that are made to collide only use up the run's own time. */
#define HAVE_ARC4RANDOM 1
#define arc4random nc_jq_hash_seed

#endif
