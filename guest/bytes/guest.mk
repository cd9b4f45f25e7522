bytes_SOURCES := $(DIGEST_SOURCES)
$(eval $(call command_guest,bytes))
