# The regular expression library. A guest adds $(REGEX_SOURCES) to its sources and includes "regex/regex.h".
# It needs $(COMMON_SOURCES), which a command guest has already.
REGEX_SOURCES := $(wildcard guest/regex/*.c)
