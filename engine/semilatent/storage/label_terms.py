"""The names of classes and attributes, after every renaming, merge and retirement."""

from functools import cached_property

from semilatent.errors import SemilatentError
from semilatent.storage.label_log import Entry, Term
from semilatent.storage.names import fold

EDITS = ("add", "rename", "merge", "retire")


def name_key(field: str, name: str) -> tuple[str, str]:
    return field, name if field == "topic" else fold(name)


class Ontology:
    """Terms keep their numbers for good. A term that is merged away becomes a member of another.

    A former name still finds its term, so that an old file means what it meant.
    """

    def __init__(self, terms: list[Term], edits: list[Entry], next_number: int) -> None:
        self.next_number = next_number
        self.terms = {term.number: term for term in terms}
        self.names = {term.number: term.name for term in terms}
        self.added: set[int] = set()  # By a reviewer, and not by a file
        self._numbers = {name_key(term.field, term.name): term.number for term in terms}
        # The term that stands for each now, or 0 if it is retired.
        self.current = {0: 0} | {number: number for number in self.terms}
        for edit in edits:
            self._edit(edit)
        for number, target in self.current.items():
            while target != self.current[target]:
                target = self.current[target]
            self.current[number] = target

    def _edit(self, edit: Entry) -> None:
        number = int(edit.terms[0])
        if edit.action == "add":
            self.added.add(number)
        elif edit.action == "rename":
            self.names[number] = edit.value
            self._numbers[name_key(edit.field, edit.value)] = number
        else:
            self.current[number] = int(edit.terms[1]) if edit.action == "merge" else 0

    @cached_property
    def members(self) -> dict[int, list[int]]:
        """Each live term, with itself and then those that were merged into it."""
        found = {number: [number] for number in self.terms if self.current[number] == number}
        for number, target in self.current.items():
            if target not in (0, number):
                found[target].append(number)
        return found

    def live(self, field: str) -> list[Term]:
        numbers = (number for number in self.members if self.terms[number].field == field)
        return [Term(number, field, self.names[number]) for number in numbers]

    def name(self, number: int) -> str | None:
        """What a term is called now; None if it is retired."""
        return self.names.get(self.current.get(number, 0))

    def find(self, field: str, name: str) -> int:
        """The term that has or had this name, live or not; 0 if there is none."""
        return self._numbers.get(name_key(field, name), 0)

    def require(self, field: str, name: str) -> int:
        """The live term that a name stands for."""
        number = self.find(field, name)
        if not number:
            raise SemilatentError(f"There is no {field} {name!r}.")
        if not self.current[number]:
            raise SemilatentError(f"The {field} {name!r} is retired.")
        return self.current[number]

    def check_free(self, field: str, name: str, owner: int = 0) -> None:
        """A name is never given to a second term: a file that uses it would be ambiguous."""
        number = self.find(field, name)
        if not number or (owner and self.current[number] == owner):
            return
        now = self.name(number)
        if now is not None and fold(now) == fold(name):
            raise SemilatentError(f"The {field} {now!r} exists already.")
        holder = f"a retired {field}" if now is None else f"the {field} {now!r}"
        raise SemilatentError(
            f"{name!r} is a former name of {holder}, and files may still use it. "
            "Choose another name, or undo that change."
        )
