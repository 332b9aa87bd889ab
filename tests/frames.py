"""Comparing tables."""

import pandas as pd


def assert_frame_equal(left, right):
    """As pandas' own, which takes seconds over a long categorical column because it looks at each value."""
    pd.testing.assert_frame_equal(left[:0], right[:0])  # The columns, their types and their categories.
    pd.testing.assert_frame_equal(_coded(left), _coded(right))


def _coded(frame):
    return frame.assign(**{name: frame[name].cat.codes for name in frame.select_dtypes("category")})
