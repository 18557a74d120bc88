# shellcheck shell=bash
# Turns a file that the laptop has relayed into the dataset datasets/SHA256, which gets its name last.
# Inputs: in_sha256, in_step (prepare, unpack or keep), in_file_name.

main() {
  local folder=$in_root/datasets/$in_sha256 file=$in_root/datasets/incoming/$in_sha256
  draft=$in_root/datasets/incoming/.$in_marker
  open_store
  [[ -d $folder ]] && section present && return 0
  make_private "$in_root/datasets" "${file%/*}"
  [[ $in_step == prepare ]] && return 0

  trap 'exit 1' HUP PIPE TERM
  trap 'remove_tree "$draft"' EXIT
  mkdir -- "$draft" || cannot_write "${file%/*}"
  if [[ $in_step == keep ]]; then
    mv -- "$file" "$draft/$in_file_name"
  else
    section stream
    TAR_OPTIONS='' tar --extract --no-same-owner --warning=no-timestamp --warning=no-unknown-keyword --checkpoint=5000 --checkpoint-action=dot \
      --force-local --directory="$draft" --file="$file" && chmod -R u+rwX -- "$draft"
  fi || [[ -d $folder ]] || fail "cannot unpack the dataset in $in_root/datasets" "Check the archive, and the free space and your quota there."
  mv -T -- "$draft" "$folder" 2>/dev/null || [[ -d $folder ]] || cannot_write "$folder"
  rm -f -- "$file"
}
