"""Imports a submission and picks its class, by the reference's rules."""

import importlib.machinery
import importlib.util
import os
import sys
from types import ModuleType
from typing import Any

from whestbench import BaseEstimator

# Modules that are loaded here but not under the reference, where a helper may have their name.
_OURS_ALONE = ("zmq", "msgpack", "graderd_worker")
_MODULE_NAME = "_whestbench_submission"


def load(path: str, class_name: str) -> type[Any]:
    folder = os.path.dirname(path)
    for name in _OURS_ALONE:
        if name == "zmq" or importlib.machinery.PathFinder.find_spec(name, [folder]):
            del sys.modules[name]
    sys.path.insert(0, folder)

    spec = importlib.util.spec_from_file_location(_MODULE_NAME, path)
    assert spec and spec.loader
    module = sys.modules[_MODULE_NAME] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return _choose(module, os.path.basename(path), class_name)


def _is_estimator(value: object) -> bool:
    return isinstance(value, type) and value is not BaseEstimator and BaseEstimator in value.__mro__


def _choose(module: ModuleType, file: str, class_name: str) -> type[Any]:
    if class_name:
        named: type[Any] = vars(module).get(class_name, object)
        if not _is_estimator(named):
            raise ImportError(f"{file} has no subclass of BaseEstimator named {class_name}")
        return named

    found: list[type[Any]] = []
    for value in vars(module).values():
        if _is_estimator(value) and value.__module__ == _MODULE_NAME and value not in found:
            found.append(value)
    chosen = [each for each in found if each.__name__ == "Estimator"][:1] or found
    if not chosen:
        raise ImportError(f"{file} defines no subclass of whestbench.BaseEstimator")
    if len(chosen) > 1:
        names = ", ".join(each.__name__ for each in chosen)
        raise ImportError(f"{file} defines several estimators ({names}); name one Estimator")
    return chosen[0]
