#!/usr/bin/env bash
# The GitHub Action's one step of work. action.yml gives it its settings.
set -uo pipefail
: "${TEAMS:?give the folders of the teams}" "${OPTIONS=}"

reports="$RUNNER_TEMP/dryline-reports"
read -ra patterns <<<"${TEAMS//$'\n'/ }"
read -ra options <<<"${OPTIONS//$'\n'/ }"
teams=()
for pattern in "${patterns[@]}"; do
  mapfile -t -O "${#teams[@]}" teams < <(compgen -G "$pattern" || echo "$pattern")
done

if [[ -z $BASELINE && -n $BASE_COMMIT ]]; then
  git cat-file -e "$BASE_COMMIT^{commit}" 2>/dev/null || git fetch --quiet --no-tags --depth=1 origin "$BASE_COMMIT"
  BASELINE="git:$BASE_COMMIT"
fi
[[ -z $BASELINE ]] || options+=(--baseline "$BASELINE")
[[ -z $CONFIG ]] || options+=(--config "$CONFIG")

# A project that has Dryline, as one with its own agent or checks must, runs that copy.
dryline=(uvx --python 3.13 --from "$GITHUB_ACTION_PATH" dryline)
if command -v dryline >/dev/null; then
  dryline=(dryline)
elif grep -qs '^name = "dryline"$' uv.lock; then
  dryline=(uv run dryline)
fi

rm -rf "$reports"
"${dryline[@]}" run "${teams[@]}" "${options[@]}" --markdown "$reports/report.md" --html "$reports/report.html" \
  --junit "$reports/junit.xml" --json "$reports/result.json"
code=$?

if [[ -f $reports/report.md ]]; then
  cat "$reports/report.md" >>"$GITHUB_STEP_SUMMARY"
  echo "gate=$(sed -n '1s/^## Dryline: //p' "$reports/report.md")" >>"$GITHUB_OUTPUT"
fi
exit "$code"
