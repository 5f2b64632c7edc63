# A scripted agent. It keeps each prompt in $WORK/prompts, runs $WORK/CHANGE-PHASE.sh and
# $WORK/PHASE.sh if a test has put them there, and otherwise does the phase's work.
set -eu
dir=$SPECWATCH_CHANGE_DIR
echo "$SPECWATCH_CHANGE $SPECWATCH_PHASE" >>"$WORK/runs"
run=$(grep -c " $SPECWATCH_PHASE\$" "$WORK/runs")
mkdir -p "$WORK/prompts"
prompt=$WORK/prompts/$SPECWATCH_PHASE-$run
cat >"$prompt"

# hold waits until the test makes a file.
hold() { until [ -e "$WORK/$1" ]; do sleep 0.02; done; }

# edit replaces a line of app.txt.
edit() { sed "s/^$1\$/$2/" app.txt >edited && mv edited app.txt; }

# finish ticks every task, and ends the run.
finish() {
  sed 's/\[ \]/[x]/' "$dir/tasks.md" >"$dir/ticked" && mv "$dir/ticked" "$dir/tasks.md"
  exit
}

for script in "$WORK/$SPECWATCH_CHANGE-$SPECWATCH_PHASE.sh" "$WORK/$SPECWATCH_PHASE.sh"; do
  if [ -e "$script" ]; then . "$script"; fi
done

case $SPECWATCH_PHASE in
explore) echo "The limit is in hold.txt." >"$dir/exploration.md" ;;
proposal) echo "Hold parcels for a week." >"$dir/proposal.md" ;;
specs)
  mkdir -p "$dir/specs/locker"
  printf '## MODIFIED Requirements\n### Requirement: Hold time\nThe locker SHALL hold a parcel for 7 days.\n' >"$dir/specs/locker/spec.md"
  ;;
design) echo "Design $run, by ${SPECWATCH_MODEL:-no model}." >"$dir/design.md" ;;
tasks) printf -- '- [ ] 1.1 Edit hold.txt\n- [ ] 1.2 Test it\n' >"$dir/tasks.md" ;;
apply)
  # The first attempt has a bug, which only the test's output reveals.
  if sed -n '/^## Evidence/,$p' "$prompt" | grep -q 'wanted 7'; then echo 7; else echo 6; fi >hold.txt
  awk '!done && sub(/\[ \]/, "[x]") { done = 1 } 1' "$dir/tasks.md" >"$WORK/tasks" && cat "$WORK/tasks" >"$dir/tasks.md"
  ;;
verify)
  printf 'Verdict: PASS\n\n| Requirement | Scenario | Evidence | Met |\n|-|-|-|-|\n' >"$dir/verify-report.md"
  sed -n '/^## Scenarios/,/^## /s/^- \(.* | .*\)/| \1 | read | yes |/p' "$prompt" >>"$dir/verify-report.md"
  ;;
esac

printf 'Done.\n\nstatus: success\nexecutive_summary: Did %s.\nrisks: Mind the %s.\nskill_resolution: %s\n' \
  "$SPECWATCH_PHASE" "$SPECWATCH_PHASE" "${resolution:-injected}"
