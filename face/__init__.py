"""From an image to a template: landmarks, matchers, training and evaluation."""
