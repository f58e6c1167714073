- id: unfluid-check
  name: unfluid check
  description: List the faults of the backward pass in paddle.fluid code.
  entry: unfluid check --force-exclude
  language: python
  types_or: [python, jupyter]
  require_serial: true
  minimum_pre_commit_version: "2.9.2"

- id: unfluid-fix
  name: unfluid fix
  description: Repair the faults of the backward pass in paddle.fluid code.
  entry: unfluid fix --write --force-exclude
  language: python
  types_or: [python, jupyter]
  require_serial: true
  minimum_pre_commit_version: "2.9.2"
