"""How the file names of code begin that is not the entry's. An entry that fakes one harms only itself."""

OURS = "/opt/"  # the harness, and flopscope's client with its libraries
STANDARD = ("/usr/lib/python3", "<frozen ")
