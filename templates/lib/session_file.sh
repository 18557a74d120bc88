# shellcheck shell=bash
# A call on a terminal cannot read its script from its input, so it runs a file. The call before it may write that.
# Requires: lib/store
# Inputs: session session_text

write_session_file() {
  [[ -z $in_session ]] || printf %s "$in_session_text" >"$in_session" || cannot_write "$in_session"
}
