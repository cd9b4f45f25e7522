files_SOURCES := $(REGEX_SOURCES) $(TIME_SOURCES) guest/search/rg_glob.c
files_STACK := 262144
$(eval $(call command_guest,files))
