"""Runs a script on flopscope's own client and server, with none of the meter's changes.

Arguments: the folder of pyzmq, the folder of the client, and the script.
"""

import os
import subprocess
import sys

_URL = "ipc:///scratch/flopscope.sock"


def main() -> None:
    zmq, client, script = sys.argv[1:]
    path = f"{os.environ['PYTHONPATH']}:{zmq}"
    serve = [sys.executable, "-m", "flopscope_server", "--url", _URL]
    with subprocess.Popen(serve, env=os.environ | {"PYTHONPATH": path}, stdout=sys.stderr) as server:
        settings = {"PYTHONPATH": f"{client}:{path}", "FLOPSCOPE_SERVER_URL": _URL}
        status = subprocess.call([sys.executable, script], env=os.environ | settings)
        server.kill()
    sys.exit(status)


if __name__ == "__main__":
    main()
