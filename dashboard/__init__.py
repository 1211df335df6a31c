"""The web view of an index. It only reads."""
