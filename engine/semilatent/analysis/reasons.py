"""A surprise's reasons in plain words."""

from semilatent.analysis.topics import Topic


def explain(topic: Topic, is_present: bool, class_name: str | None) -> str:
    where = "in this collection" if class_name is None else f"for {_with_article(class_name)}"
    if topic.kind == "attribute":
        if is_present:
            return f"has {topic.name}, unusual {where}"
        return f"lacks {topic.name}, usual {where}"
    subject = topic.name if topic.kind != "class" else f"what marks {_with_article(topic.name)}"
    return f"has far more of {subject} than is usual {where}"


def _with_article(name: str) -> str:
    """Only a lower-case singular takes one: a parade, an owl, but Sci-Fi, rules, 3."""
    is_plural = name.endswith("s") and not name.endswith(("ss", "us"))
    if not name[:1].islower() or is_plural or any(joint in name for joint in ("&", ",", " and ")):
        return name
    return f"{'an' if name[0] in 'aeiou' else 'a'} {name}"
