"""One folder for each kind of model. They never import each other."""
