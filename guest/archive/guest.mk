archive_SOURCES := $(ZLIB_SOURCES) $(REGEX_SOURCES) $(TIME_SOURCES)
archive_STACK := 262144
$(eval $(call uses_zlib,guest/archive/compress.c))
$(eval $(call command_guest,archive))
