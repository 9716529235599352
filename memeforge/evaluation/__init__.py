"""Scores, audits and cards, from saved probabilities. Nothing here loads a model."""
