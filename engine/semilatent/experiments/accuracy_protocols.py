"""The M2LATM paper's experiments on classification (sections 5.3 to 5.6, and 5.9)."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from semilatent.experiments import methods
from semilatent.experiments import names as n
from semilatent.experiments.cells import Cell, Panel, Scope, require
from semilatent.experiments.study import (
    ALL,
    BOTTOM,
    HALF,
    NONE,
    RANDOM,
    TOP,
    Repeat,
    Task,
    ontology_size,
)

FEW_ITEMS, FEW_SHOTS = 10, (1, 5)
_ATTRIBUTES = "attributes with enough examples"

Test = Callable[[Repeat, str], float]  # a method's result


def _ontologies(scope: Scope, *wanted: str) -> dict[str, str]:
    """Each ontology that makes sense for this many attributes, under its name."""
    found, total = {}, scope.n_attributes
    for ontology in wanted:
        size = ontology_size(ontology, total)
        is_repeat = ontology == HALF and size <= ontology_size(RANDOM, total)
        if ontology == NONE:
            found["No attributes"] = NONE
        elif size and not is_repeat and (ontology == ALL or size < total):
            word = RANDOM if ontology == HALF else ontology
            found[f"{word.capitalize()} {size}"] = ontology
    return found


def _counted(wanted: Sequence[int], most: int) -> list[int]:
    return sorted({min(size, most) for size in wanted})


def _items(scope: Scope, wanted: Sequence[int]) -> list[int]:
    draw = scope.draw
    require(len(draw.classes_in(draw.trained)) >= 2, "two classes with training items")
    require(len(draw.of_classes(draw.tested, draw.seen)), "labelled items to test on")
    return _counted(wanted, int(draw.class_sizes(draw.trained).max()))


def _cells(panel: Panel, condition: str, test: Test, names: list[str], ontology: str) -> list[Cell]:
    usable = [name for name in names if ontology != NONE or name != n.SVM_UD]
    return [Cell(panel, condition, name, partial(_call, test, name)) for name in usable]


def _call(test: Test, method: str, repeat: Repeat) -> float:
    return test(repeat, method)


def _multi(task: Task) -> Test:
    return lambda repeat, method: methods.multi_task(repeat, task, method)


def _shots(task: Task, shots: int) -> Test:
    task = replace(task, transfer=True)
    if not shots:
        return lambda repeat, method: methods.zero_shot(repeat, task, method)
    return lambda repeat, method: methods.n_shot(repeat, task, method, shots)


def _tests(scope: Scope, task: Task) -> dict[str, Test]:
    """Multi-task with few items; and N-shot and zero-shot, where the collection allows them."""
    [size] = _items(scope, [FEW_ITEMS])
    tests = {f"Multi-task, {size} a class": _multi(replace(task, per_class=size))}
    if scope.can_transfer:
        for shots in _counted(FEW_SHOTS, scope.draw.most_shots):
            tests[f"{shots}-shot"] = _shots(task, shots)
        if task.ontology != NONE:
            tests["Zero-shot"] = _shots(task, 0)
    return tests


def multi_task(scope: Scope) -> Iterator[Cell]:
    names = [n.DIRECT, n.STRONG, n.SVM_UD, n.SCA_METHOD, n.PUBLISHED, n.DEFAULT]
    fewest = min(scope.draw.class_sizes(scope.draw.trained), default=0)
    for size in _items(scope, scope.sizes):
        panel = Panel(f"{'Up to ' * int(size > fewest)}{size} item{'s' * (size > 1)} a class")
        for label, ontology in _ontologies(scope, ALL, RANDOM, NONE, TOP, BOTTOM).items():
            test = _multi(Task(ontology, size))
            yield from _cells(panel, label, test, names, ontology)


def _by_shots(scope: Scope, names: list[str]) -> Iterator[Cell]:
    for label, ontology in _ontologies(scope, ALL, HALF, RANDOM, NONE).items():
        for shots in _counted(scope.sizes, scope.draw.most_shots):
            test = _shots(Task(ontology), shots)
            yield from _cells(Panel(f"{shots}-shot"), label, test, names, ontology)


def n_shot(scope: Scope) -> Iterator[Cell]:
    return _by_shots(scope, [n.DIRECT, n.STRONG, n.SVM_UD, n.PUBLISHED, n.DEFAULT])


def joint(scope: Scope) -> Iterator[Cell]:
    return _by_shots(scope, [n.INDEPENDENT, n.PUBLISHED])


def _among_seen(task: Task) -> Test:
    return lambda repeat, method: methods.zero_shot_among_seen(repeat, task, method)


def zero_shot(scope: Scope) -> Iterator[Cell]:
    draw = scope.draw
    names = [n.DAP, n.DAP_PRIORS, n.SVM_UD, n.STRONG_SVM_UD, n.ST, n.PUBLISHED, n.DEFAULT]
    require(scope.n_attributes, _ATTRIBUTES)
    require(len(draw.of_classes(draw.tested, draw.sources)), "test items of the seen classes")
    alone = Panel("New classes alone")
    among = Panel("Among seen classes", "Harmonic mean of seen and new accuracy")
    for label, ontology in _ontologies(scope, ALL, HALF, RANDOM).items():
        task = Task(ontology, transfer=True)
        yield from _cells(alone, label, _shots(task, 0), names, ontology)
        yield from _cells(among, label, _among_seen(task), names, ontology)


def _by_test(scope: Scope, names: list[str], *ontologies: str) -> Iterator[Cell]:
    for label, ontology in _ontologies(scope, *ontologies).items():
        panel = Panel(label if ontology == NONE else f"{label} attributes")
        for condition, test in _tests(scope, Task(ontology)).items():
            yield from _cells(panel, condition, test, names, ontology)


def modalities(scope: Scope) -> Iterator[Cell]:
    require(len(scope.modalities) > 1, "two modalities other than text")
    names = [*(n.ALONE + name for name in scope.modalities), n.LATM, n.PUBLISHED, n.DEFAULT]
    return _by_test(scope, names, ALL, NONE)


def detectors(scope: Scope) -> Iterator[Cell]:
    require(scope.n_attributes, _ATTRIBUTES)
    return _by_test(scope, [n.UD_TOPICS, n.PUBLISHED], ALL, RANDOM)


def _loss(clean: Test, noisy: Test) -> Test:
    return lambda repeat, method: clean(repeat, method) - noisy(repeat, method)


def label_noise(scope: Scope) -> Iterator[Cell]:
    require(scope.n_attributes, _ATTRIBUTES)
    noisy = _tests(scope, Task(noisy=True))
    for condition, clean in _tests(scope, Task()).items():
        names = [n.DIRECT, n.STRONG] * (condition != "Zero-shot")
        learners = [n.SVM_UD, n.PUBLISHED, n.UD_TOPICS, n.DEFAULT]
        wrong, lost = noisy[condition], _loss(clean, noisy[condition])
        yield from _cells(Panel("Labels as given"), condition, clean, names + learners, ALL)
        yield from _cells(Panel("A quarter wrong"), condition, wrong, names + learners, ALL)
        yield from _cells(
            Panel("Lost", "Accuracy lost", "points", True), condition, lost, learners, ALL
        )
