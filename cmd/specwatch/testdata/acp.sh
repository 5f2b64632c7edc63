# A scripted agent over the Agent Client Protocol. Its turn is $WORK/turn.sh, and $WORK/heard has what it was sent.
send() { printf '{"jsonrpc":"2.0",%s}\n' "$1"; }
hear() { IFS= read -r message && printf '%s\n' "$message" >>"$WORK/heard"; }
update() { send '"method":"session/update","params":{"sessionId":"s","update":{'"$1"'}}'; }
say() { update '"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"'"$1"'"}'; }

# request sends a request for permission. ask waits for the answer too, and adds it to $WORK/verdicts.
request() {
  options='{"optionId":"forever","name":"a","kind":"allow_always"},{"optionId":"yes","name":"b","kind":"allow_once"},{"optionId":"no","name":"c","kind":"reject_once"}'
  send '"id":"p","method":"session/request_permission","params":{"sessionId":"s","options":['"$options"'],"toolCall":{"toolCallId":"t",'"$1"'}}'
}
ask() {
  request "$1"
  while hear && ! printf '%s\n' "$message" | grep -q outcome; do :; done
  printf '%s\n' "$message" | grep -o -E 'forever|"yes"|"no"|cancelled' | tr -d '"' >>"$WORK/verdicts"
}
running() { printf '"kind":"execute","title":"A command","rawInput":{"command":"%s"}' "$1"; }
editing() { printf '"kind":"edit","title":"An edit","locations":[{"path":"%s"}]' "$1"; }

hear && send '"id":1,"result":{"protocolVersion":1}'
hear && send '"id":2,"result":{"sessionId":"s"}'
hear
. "$WORK/turn.sh"
echo Found. >"$SPECWATCH_CHANGE_DIR/exploration.md"
say 'status: success\nexecutive_summary: Did it.\nskill_resolution: injected'
update '"sessionUpdate":"usage_update","used":1,"size":2,"cost":{"amount":0.5,"currency":"USD"}'
send '"id":3,"result":{"stopReason":"end_turn","usage":{"inputTokens":30,"outputTokens":12,"totalTokens":42}}'
hear
