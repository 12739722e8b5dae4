"""The methods' names, as tables and plots show them, and what each one means."""

DIRECT, STRONG = "Direct", "Direct, strong"
SVM_UD, DAP, DAP_PRIORS, ST = "SVM-UD", "DAP", "DAP with priors", "ST"
STRONG_SVM_UD = "SVM-UD, strong"
SCA_METHOD, LATM = "SCA", "LATM"
PUBLISHED, DEFAULT = "M2LATM, as published", "M2LATM, our default"
INDEPENDENT, UD_TOPICS = "Learned independently", "M2LATM, topics for detectors"
ALONE = "Only "  # and then a modality

MM_LDA, CORR_LDA = "mm-LDA", "Corr-LDA"
DAC_PUBLISHED, DAC_DEFAULT = "DAC_mmst, topics only", "DAC_mmst, our default"

LATENT, TAUGHT, CHANCE = "Withheld", "Taught", "Chance"
VOCABULARY, WORDS = "Vocabulary domain", "Word domain"

MEANINGS = {
    DIRECT: "No attributes or topics: nearest neighbours up to ten items a class, then a χ² SVM",
    STRONG: "No attributes or topics: the best of kernel ridge, an SVM and class prototypes",
    SVM_UD: "Your attributes alone, as SVM detectors find them",
    STRONG_SVM_UD: "SVM-UD with each detector's scores standardised over the items to judge",
    DAP: "The class whose attributes are likeliest under the detectors",
    DAP_PRIORS: "DAP, in which a rare attribute counts for more",
    ST: "Learns the new classes from items that the attributes' topics make up",
    SCA_METHOD: "Topics that predict the class, with attributes or text as annotations",
    LATM: "The published model on all modalities joined into one",
    PUBLISHED: "SVM detectors and latent topics, as the paper has them",
    DEFAULT: "What training gives you: topics together with kernel machines",
    INDEPENDENT: "Detectors, class topics and free topics that know nothing of each other",
    UD_TOPICS: "The published model, with each attribute read from its topic and not an SVM",
    MM_LDA: "Text is one more modality of the same topics",
    CORR_LDA: "Each word of text comes from the topic of a part of the media",
    DAC_PUBLISHED: "This many non-visual topics, and a learned number of visual ones",
    DAC_DEFAULT: "What training gives you: both counts are chosen, and kernel machines help",
    LATENT: "The latent topics of a model that was never told of these attributes",
    TAUGHT: "The attributes' own topics, in a model that was told of them",
    CHANCE: "The same search, with shuffled labels (cosine) or untrained topics (AUC)",
    VOCABULARY: "One update for each distinct word of an item (Eq. 9)",
    WORDS: "One update for each occurrence of a word (Eq. 4)",
}
