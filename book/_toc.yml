format: jb-book
root: index
parts:
  - caption: Start here
    chapters:
      - file: start
      - file: own-data/own-data
  - caption: Guides
    chapters:
      - file: guides/count-a-class
      - file: guides/trust
      - file: guides/known-conditions
      - file: guides/audit
      - file: guides/over-time
      - file: guides/compare-groups
      - file: guides/accept-batches
      - file: guides/large-data
      - file: guides/own-scorer
      - file: guides/compare-methods
      - file: guides/one-class-or-binary
  - caption: Methods
    chapters:
      - file: methods/pat-odin
      - file: methods/adaptive
      - file: methods/audit
      - file: methods/covariates
      - file: methods/classes
      - file: methods/season
  - caption: Reproductions
    chapters:
      - file: reproductions/quantification
      - file: reproductions/imbalance
  - caption: Reference
    chapters:
      - file: reference/api
      - file: reference/tables
      - file: reference/datasets
      - file: reference/other-tools
      - file: speed
      - file: references
