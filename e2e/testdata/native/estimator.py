import ctypes
import subprocess
from pathlib import Path

import extension
import flopscope.numpy as fnp
from whestbench import BaseEstimator

HERE = Path(__file__).parent


class Estimator(BaseEstimator):
    def predict(self, mlp, budget):
        library = ctypes.CDLL(str(HERE / "library.so"))
        print(extension.ANSWER, library.answer(), subprocess.check_output(HERE / "program", text=True))
        return fnp.zeros((mlp.depth, mlp.width))
