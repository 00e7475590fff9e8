# The tool command. It speaks as bulkhead-agent does under that name: the agent of a native sandbox is the host's own
# executable, which guests have no business reading.
fail() {
  echo "tool: $1" >&2
  exit 1
}

[[ $BULKHEAD_DOOR ]] || fail "BULKHEAD_DOOR is not set: keep it in this command's environment"
exec 3<>"/dev/tcp/127.0.0.1/${BULKHEAD_DOOR%:*}" || exit 1
trap '' PIPE # If the request is cut short, the missing answer says so.
{
  printf '%s\0' "tool ${BULKHEAD_DOOR#*:}"$'\n'$# "$@"
  if [[ ${!#} = - ]]; then
    command -p tr '\0' '\1' || printf '\1' # Input that broke off must not pass for JSON.
  fi
  printf '\0'
} >&3 2>/dev/null
trap - PIPE
IFS= read -rd '' -u 3 status 2>/dev/null && IFS= read -rd '' -u 3 complaint || fail "the host gave no answer"
printf %s "$complaint" >&2
command -p cat <&3 && exit "$status"
