# The regular expression library. A guest adds $(REGEX_SOURCES) to its sources and includes "regex/regex.h".
REGEX_SOURCES := $(wildcard guest/regex/*.c)
