cohort: tickets.jsonl
baseline: {function: "agents.py:first_cue"}
agent: {function: "agents.py:most_cues"}
evaluators:
  - checks.py:triage
  - pass_rate
