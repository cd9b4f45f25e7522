$(eval $(call command_guest,text))
