"""The methods' names, as tables and plots show them."""

DIRECT, STRONG = "Direct", "Direct, strong"
SVM_UD, DAP, DAP_PRIORS, ST = "SVM-UD", "DAP", "DAP with priors", "ST"
SCA_METHOD, LATM = "SCA", "LATM"
PUBLISHED, DEFAULT = "M2LATM, as published", "M2LATM, our default"
INDEPENDENT, UD_TOPICS = "Learned independently", "M2LATM, topics for detectors"
ALONE = "Only "  # and then a modality

MM_LDA, CORR_LDA = "mm-LDA", "Corr-LDA"
DAC_PUBLISHED, DAC_DEFAULT = "DAC_mmst, topics only", "DAC_mmst, our default"

LATENT, TAUGHT, CHANCE = "Withheld", "Taught", "Chance"
VOCABULARY, WORDS = "Vocabulary domain", "Word domain"
