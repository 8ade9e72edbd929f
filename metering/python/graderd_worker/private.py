"""Prints the private names of flopscope's that one side relies on, and that this version lacks.

server.py, shortcuts.py and client.py use or replace them. One that is replaced would go missing unnoticed.
"""

import sys
import types
from pkgutil import resolve_name

_SERVER = "flopscope_server._server:FlopscopeServer."
_HANDLER = "flopscope_server._request_handler:RequestHandler."
_SESSION = "flopscope_server._session:Session."

NAMES = {
    "meter": [
        "flopscope:BudgetContext._charge_op",
        "flopscope:BudgetContext.summary_dict",
        "flopscope:budget_reset",
        "flopscope._budget",
        "flopscope._pointwise",
        "flopscope._registry:REGISTRY",
        "flopscope_server._protocol:WHITELIST",
        "flopscope_server._protocol:encode_response",
        *(_SERVER + name for name in ("_process_request", "_handle_budget_open", "_handle_budget_close")),
        *(_HANDLER + name for name in ("_handle_fetch", "_handle_create_from_data", "_pack_result")),
        *(_SESSION + name for name in ("store_array", "get_array", "free_arrays")),
    ],
    "estimator": [
        "flopscope._connection:Connection._ensure_connected",
        "flopscope._connection:raise_from_response",
        "flopscope._dispatch:_total_dispatch_ns",
        "flopscope._dispatch:dispatch_span",
        "flopscope._remote_array:RemoteArray.handle_id",
    ],
}


def main() -> None:
    sys.modules["zmq"] = types.ModuleType("zmq")
    for name in NAMES[sys.argv[1]]:
        try:
            resolve_name(name)
        except Exception as error:  # importing it runs flopscope's code
            print(f"{name} ({type(error).__name__}: {' '.join(str(error).split())[:200]})")


if __name__ == "__main__":
    main()
