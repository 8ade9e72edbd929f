"""Where a worker's files are. Without a sandbox, all are under one folder of links."""

import os

ROOT = os.environ.get("GRADERD_ROOT", "")
SANDBOXED = not ROOT

SOCKET = f"{ROOT}/link/socket"
SUBMISSION = f"{ROOT}/submission"
# How the file names of code begin that is not the entry's. An entry that fakes one harms only itself.
OURS = f"{ROOT}/opt/"  # the harness, and flopscope's client with its libraries
CLIENT = f"{OURS}flopscope/"
STANDARD = (os.path.dirname(os.__file__), "<frozen ")
