name: Dryline
description: Gate a pull request on a voice agent's cases, and report what changed in its conversations.
inputs:
  teams:
    description: The teams' folders, separated by spaces or lines. A pattern such as teams/* is expanded.
    required: true
  config:
    description: The config to test. By default, each team's default.
    default: ""
  baseline:
    description: A config, or git:REF. By default, the commit that a pull request would be merged into.
    default: ""
  options:
    description: Further options of `dryline run`, such as --max-cost 5.
    default: ""
  comment:
    description: Whether to keep the report as a comment on the pull request. It needs `pull-requests write`.
    default: "false"
  artifact:
    description: The name under which the HTML, JUnit and JSON reports are uploaded.
    default: dryline
outputs:
  gate:
    description: pass, fail or inconclusive. Empty if nothing ran.
    value: ${{ steps.run.outputs.gate }}
runs:
  using: composite
  steps:
    - uses: astral-sh/setup-uv@v6
    - id: run
      shell: bash
      # Inputs travel in the environment, so that none is read as a command.
      env:
        TEAMS: ${{ inputs.teams }}
        CONFIG: ${{ inputs.config }}
        BASELINE: ${{ inputs.baseline }}
        OPTIONS: ${{ inputs.options }}
        BASE_COMMIT: ${{ github.event.pull_request.base.sha }}
      run: bash "$GITHUB_ACTION_PATH/scripts/gate.sh"
    - if: ${{ !cancelled() && steps.run.outputs.gate }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact }}
        path: ${{ runner.temp }}/dryline-reports
    - if: ${{ !cancelled() && steps.run.outputs.gate && inputs.comment == 'true' && github.event.pull_request }}
      shell: bash
      env:
        GH_TOKEN: ${{ github.token }}
        PULL_REQUEST: ${{ github.event.pull_request.html_url }}
      run: gh pr comment "$PULL_REQUEST" --body-file "$RUNNER_TEMP/dryline-reports/report.md" --edit-last --create-if-none
