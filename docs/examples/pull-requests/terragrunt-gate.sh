#!/usr/bin/env bash
# Plans every unit below the current folder, and audits the plans together.
# Arguments go to tfaudit: ./terragrunt-gate.sh --owners inventory.json
set -euo pipefail

plans=$(mktemp -d)
trap 'rm -rf "$plans"' EXIT # a plan's JSON holds secrets

terragrunt run --all --non-interactive --json-out-dir "$plans" -- plan -input=false >&2

flags=()
while IFS= read -r -d '' plan; do
  flags+=(--plan "$plan")
done < <(find "$plans" -name tfplan.json -print0 | sort -z)

if ((${#flags[@]} == 0)); then
  echo "Terragrunt wrote no plan." >&2
  exit 1
fi
tfaudit scan "${flags[@]}" "$@"
