search_SOURCES := $(REGEX_SOURCES) $(REGEX_PERL_SOURCES)
search_STACK := 262144
$(eval $(call command_guest,search))
