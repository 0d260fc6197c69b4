"""The papers' tables and figures, each declared in ``zoo_configs/experiments``."""
