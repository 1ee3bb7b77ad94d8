"""What a type checker must know of each verb's result. mypy reads this file; nothing runs it."""

from typing import assert_type

import numpy as np

import ocq


def results(reference: ocq.Reference, rows: np.ndarray) -> None:
    assert_type(ocq.quantify(reference, rows), ocq.Estimate[float])
    assert_type(ocq.quantify(reference, rows, method="pat").conf_low, float)
    assert_type(ocq.share_test(reference, rows, 0.5), ocq.ShareTest)
    ocq.quantify(reference, rows, by="night").set_index("night")
    ocq.quantify({"a": reference}, rows).set_index("class")
