"""A collection of four items, small enough to check by eye."""

from semilatent.storage.collection import Collection
from semilatent.workflows.importing import import_source
from tests.storage.helpers import write_table

TABLE = """id,class,attributes,place,text
a,cat,sky;sea,north,red green
b,cat,sky,north,red blue
c,dog,none,south,green blue
d,fox,sea,south,red green blue
"""


def imported(folder, table, **options):
    import_source(write_table(folder / "source", table), folder / "made", **options)
    return Collection(folder / "made")


def classes_of(collection, **options):
    return collection.labels(**options).classes.tolist()
