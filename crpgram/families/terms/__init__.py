"""From sentences to terms: hybrid trees whose every choice comes from a restaurant."""
