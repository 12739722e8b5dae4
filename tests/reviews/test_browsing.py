from semilatent.workflows.browsing import Catalogue
from semilatent.workflows.reviewing import Reviewer
from tests.reviews.small import TABLE, imported


def test_filters_follow_corrections_to_a_column(tmp_path):
    collection = imported(tmp_path, TABLE)
    Reviewer(collection, "Ann").set_class(["a", "b"], "south", target="place")
    catalogue = Catalogue(collection, collection.labels())
    assert ("column place", "north") not in catalogue.facets
    assert catalogue.matching([("column place", "south")]).tolist() == [0, 1, 2, 3]
    assert collection.metadata["place"].tolist() == ["north", "north", "south", "south"]
