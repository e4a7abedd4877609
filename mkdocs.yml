site_name: teamsmith
site_description: Choose a robot team before buying one.
strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false  # or each page would fetch fonts
  icon: { logo: material/robot-industrial }
  features: [content.code.copy, navigation.footer, navigation.sections, navigation.tabs, search.highlight]
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default }
    - { media: "(prefers-color-scheme: dark)", scheme: slate }
extra_css: [assets/manual.css]
extra:
  generator: false
  polyfills: [assets/iframe-worker.js]

markdown_extensions:
  - def_list
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 3 }

plugins:
  - search
  - offline
  - include-markdown
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            filters: ["!^_", "!^(travels_as|payloads)$"]
            heading_level: 3
            members_order: source
            separate_signature: true
            show_attribute_values: false
            show_bases: false
            show_if_no_docstring: true
            show_labels: false
            show_root_full_path: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false

nav:
  - Start:
      - index.md
      - install.md
      - Guides: [guides/fleet.md, guides/survey.md, guides/algorithm.md]
      - trust.md
  - How to:
      - Describe your site:
          - how-to/floor-plans.md
          - how-to/geography.md
          - how-to/traffic.md
          - how-to/buildings.md
          - how-to/outdoors.md
      - Describe the work:
          - how-to/jobs.md
          - how-to/coverage.md
          - how-to/service.md
          - how-to/ownership.md
          - how-to/stock-algorithms.md
      - Get an answer:
          - how-to/search.md
          - how-to/studies.md
          - how-to/explaining.md
          - how-to/report.md
          - how-to/notebooks.md
          - how-to/clusters.md
          - how-to/troubleshooting.md
      - Test the answer:
          - how-to/sensitivity.md
          - how-to/fitting.md
          - how-to/simulators.md
      - Write code:
          - how-to/algorithms.md
          - how-to/onboard.md
          - how-to/networks.md
          - how-to/flying.md
          - how-to/middleware.md
          - how-to/extending.md
          - how-to/orders.md
          - how-to/plug-ins.md
      - Work with other tools:
          - how-to/flight-plans.md
          - how-to/ros.md
          - how-to/generating.md
          - how-to/importing.md
          - how-to/editing.md
  - Reference:
      - reference/language.md
      - reference/vocabulary.md
      - reference/stock.md
      - reference/missions.md
      - reference/commands.md
      - reference/json.md
      - reference/python.md
      - reference/python-algorithms.md
      - reference/python-extending.md
      - reference/safety.md
      - reference/limits.md
      - glossary.md
      - Changelog: changelog.md
  - Background:
      - background/simulator.md
      - background/verdicts.md
      - background/validation.md
      - performance.md
      - background/architecture.md
  - Papers:
      - papers/atlas.md
      - papers/connectivity.md
      - papers/survivability.md
      - papers/formation.md
