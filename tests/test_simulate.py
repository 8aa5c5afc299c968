import pandas as pd
from simulate import Shape, simulate_records

import microbelink as ml


def test_simulated_records_have_shape_taxonomy_studies_and_skewed_degrees():
    table = simulate_records(Shape(60, 300, 1500))
    pd.testing.assert_frame_equal(table, simulate_records(Shape(60, 300, 1500)))
    data = ml.load(table)
    assert (*data.shape, data.matrix.nnz) == (60, 300, 1500)
    assert all(identity.ancestors for identity in data.microbe_axis.identities)
    assert data.has("study")
    assert data.degrees("disease").max() > 4 * data.degrees("disease").mean()
