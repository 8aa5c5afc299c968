"""Resolution of names to identifiers: taxonomy, disease ontology and body sites."""
