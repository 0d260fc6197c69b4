"""The layer of each model, one paper a module. :mod:`hgzoo.nn` exports them all."""
