"""An op list against the corpus."""
