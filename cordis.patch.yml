# What `dsh plugin add` applies to a profile: stock dsh's store goes, and turnkeep takes its place.
- id: session-persistence-jsonl
  disabled: true
- insert:
    - id: turnkeep
      name: turnkeep/dsh
