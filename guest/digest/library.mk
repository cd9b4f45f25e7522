DIGEST_SOURCES := $(wildcard guest/digest/*.c)
