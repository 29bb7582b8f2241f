name: Playhead gate
description: Replay a cohort against your agent, write the report to the job's summary, and fail if something got worse.
inputs:
  file:
    description: The experiment.
    default: playhead.yaml
  shard:
    description: One share of the cases, as I/N.
    default: ""
  reports:
    description: The folder for run.json, junit.xml, report.md and report.html.
    default: playhead-reports
outputs:
  verdict:
    description: passed, regressed or unjudged.
    value: ${{ steps.gate.outputs.verdict }}
runs:
  using: composite
  steps:
    - name: Install Playhead
      shell: bash
      run: python -m pip install --quiet "$GITHUB_ACTION_PATH"
    - name: Run the gate
      id: gate
      shell: bash
      env:
        FILE: ${{ inputs.file }}
        SHARD: ${{ inputs.shard }}
        REPORTS: ${{ inputs.reports }}
      run: |
        code=0
        rm -f "$REPORTS/report.md"
        playhead run "$FILE" ${SHARD:+--shard "$SHARD"} --output "$REPORTS/run.json" --junit "$REPORTS/junit.xml" \
          --markdown "$REPORTS/report.md" --html "$REPORTS/report.html" || code=$?
        if [ -f "$REPORTS/report.md" ]; then cat "$REPORTS/report.md" >> "$GITHUB_STEP_SUMMARY"; fi
        case $code in 0) verdict=passed ;; 1) verdict=regressed ;; *) verdict=unjudged ;; esac
        echo "verdict=$verdict" >> "$GITHUB_OUTPUT"
        exit $code
