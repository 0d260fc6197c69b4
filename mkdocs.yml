site_name: hgzoo
site_description: A hypergraph model zoo on DGL
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]
exclude_docs: "*.py"
hooks: [docs/reference/hooks.py]
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
markdown_extensions:
  - tables
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true}
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            extensions: ["docs/reference/hooks.py:SphinxMarkup"]
            filters: ["!^_"]
            heading_level: 2
            members_order: source
            merge_init_into_class: true
            docstring_options: {warn_missing_types: false}
            separate_signature: true
            show_root_heading: true
            show_root_full_path: false
            show_signature_annotations: true
            show_source: false
nav:
  - Start:
      - Overview: index.md
      - concepts.md
      - installation.md
      - tutorial.md
      - from-pyg-and-dhg.md
      - glossary.md
  - Your own data:
      - files.md
      - formats.md
      - predicting.md
      - tasks.md
      - levels.md
      - large-inputs.md
  - Research:
      - python.md
      - torch.md
      - dgl.md
      - extending.md
      - experiments.md
      - sweeps.md
      - tuning.md
  - Models and data:
      - models.md
      - defaults.md
      - auto.md
      - auto-without-labels.md
      - chgnn.md
      - tp-gcl.md
      - datasets.md
  - Measurements:
      - results.md
      - performance.md
      - method.md
  - Reference:
      - cli.md
      - reference/hgzoo.md
      - reference/nn.md
      - reference/estimators.md
      - reference/tasks.md
      - reference/core.md
      - architecture.md
