# shellcheck shell=bash
# Turns a file that the laptop has relayed into the dataset datasets/KEY, which is renamed into place last.
# in_step is prepare, unpack or keep.
# Requires: lib/store
# Inputs: key step file_name
# Sections: present:flag

main() {
  local folder=$in_root/datasets/$in_key file=$in_root/datasets/incoming/$in_key status
  draft=$in_root/datasets/incoming/.$in_marker
  open_store
  if [[ -d $folder ]]; then
    section present
    return 0
  fi
  make_private "$in_root/datasets" "${file%/*}"
  [[ $in_step == prepare ]] && return 0

  trap 'exit 1' HUP PIPE TERM
  trap 'remove_tree "$draft"' EXIT
  mkdir -- "$draft" || cannot_write "${file%/*}"
  if [[ $in_step == keep ]]; then
    mv -- "$file" "$draft/$in_file_name"
  else
    section stream
    TAR_OPTIONS='' tar --extract --no-same-owner --warning=no-timestamp --warning=no-unknown-keyword \
      --checkpoint=5000 --checkpoint-action=dot --force-local --directory="$draft" --file="$file" --exclude=__MACOSX
  fi
  status=$?
  if ((status != 0)) && [[ ! -d $folder ]]; then
    fail "cannot unpack the dataset in $in_root/datasets" "Check the archive, and the free space and your quota there."
  fi
  # The dataset is read-only, so that it keeps matching its checksum.
  chmod -R u+rX,a-w -- "$draft" && chmod u+w -- "$draft"
  if ! mv -T -- "$draft" "$folder" 2>/dev/null && [[ ! -d $folder ]]; then
    cannot_write "$folder"
  fi
  chmod a-w -- "$folder"
  rm -f -- "$file"
}
