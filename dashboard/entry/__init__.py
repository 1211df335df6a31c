"""The tabs of the Entry page. Each has a module with a function `draw(view, entry)`."""
