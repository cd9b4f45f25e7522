# Time zones, the calendar and times as text. A guest adds $(TIME_SOURCES) to its sources and includes "time/civil.h".
# That also replaces the C library's localtime(), mktime() and strftime() with ones that follow TZ.
# It needs nothing but the runtime: the zones themselves are shared assets, which the date guest holds.
TIME_SOURCES := $(wildcard guest/time/*.c)
