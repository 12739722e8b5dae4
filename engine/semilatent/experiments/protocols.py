"""Every experiment of both papers, by the name that asks for it."""

from semilatent.experiments import accuracy_protocols as accuracy
from semilatent.experiments.cells import Protocol
from semilatent.experiments.domains import domains
from semilatent.experiments.loose_text import loose_text
from semilatent.experiments.rediscovery import rediscovery

PROTOCOLS = {
    "multi-task": Protocol(
        "Multi-task",
        "M2LATM, Table 1",
        "How well classes are learned from few items, as the ontology shrinks or worsens.",
        accuracy.multi_task,
        (10, 100),
    ),
    "n-shot": Protocol(
        "N-shot",
        "M2LATM, Tables 2 and 6",
        "How well new classes are learned from a few examples, after training on other classes.",
        accuracy.n_shot,
        (1, 5, 10),
        has_new_classes=True,
    ),
    "zero-shot": Protocol(
        "Zero-shot",
        "M2LATM, Tables 3 and 7",
        "How well new classes are found from their attributes alone, by the ontology's size.",
        accuracy.zero_shot,
        has_new_classes=True,
    ),
    "modalities": Protocol(
        "Modalities",
        "M2LATM, Fig. 6",
        "Whether keeping modalities apart beats each alone, and all of them joined (LATM).",
        accuracy.modalities,
        has_new_classes=True,
    ),
    "label-noise": Protocol(
        "Label noise",
        "M2LATM, Fig. 8",
        "What is lost when a quarter of the training items' attribute labels are wrong.",
        accuracy.label_noise,
        has_new_classes=True,
    ),
    "joint": Protocol(
        "Joint or independent",
        "M2LATM, Table 5",
        "Whether the three kinds of topic must be learned together to serve new classes.",
        accuracy.joint,
        (1, 5),
        has_new_classes=True,
    ),
    "detectors": Protocol(
        "Detectors or topics",
        "M2LATM, section 5.6",
        "What changes when attributes are read from their own topics, and not from SVMs.",
        accuracy.detectors,
        has_new_classes=True,
    ),
    "rediscovery": Protocol(
        "Rediscovery",
        "M2LATM, section 5.7",
        "Whether latent topics find the nine tenths of the attributes that were withheld.",
        rediscovery,
    ),
    "scaling": Protocol(
        "Vocabulary or words",
        "M2LATM, section 5.8",
        "How the time of inference grows with an item's length, by distinct word and by token.",
        domains,
        (1_000, 10_000, 100_000),
    ),
    "dac-mmst": Protocol(
        "Loose text",
        "DAC_mmst, section 5.3",
        "Whether non-visual topics predict an item's text and class better, by topic count.",
        loose_text,
        (20, 50, 100),
    ),
}
