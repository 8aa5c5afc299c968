"""The default model: a learned ranker over link, taxonomy, ontology and study features."""
