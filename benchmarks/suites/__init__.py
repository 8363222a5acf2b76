"""Each suite is a function that takes its measurements and returns a section of Markdown."""
