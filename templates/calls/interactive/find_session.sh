# shellcheck shell=bash
# Tells whether the file of a call on a terminal is still there, which it is until that call begins.
# Inputs: session
# Sections: is_there:flag

main() {
  [[ ! -e $in_session ]] || section is_there
}
