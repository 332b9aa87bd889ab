"""From a name, a file or a class to a strategy that is fit to play."""
