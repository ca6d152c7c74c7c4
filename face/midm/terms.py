"""What users choose. Apart, so that commands need no NumPy for it."""

DEFAULT_RATE, LEAST_RATE, GREATEST_RATE = 0.001, 0.0002, 0.1
FEATURES = ("templates", "paper")
