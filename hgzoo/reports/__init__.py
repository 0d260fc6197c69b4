"""From records to tables, figures and citations, in each output format."""
