# shellcheck shell=bash
# Makes datasets appear in the user folder. Inputs: in_dataset_paths[], in_dataset_names[].

# Fails, after saying which datasets there are, if one is missing.
link_datasets() {
  local i path link others
  for i in "${!in_dataset_names[@]}"; do
    path=${in_dataset_paths[i]} link=$in_user_folder/${in_dataset_names[i]}
    if [[ ! -e $path ]]; then
      others=("${path%/*}"/*)
      section missing_dataset
      fields "$path" "${others[@]##*/}"
      return 1
    fi
    [[ $link -ef $path ]] && continue
    ln -sT -- "$path" "$link" 2>/dev/null || [[ $link -ef $path ]] && continue
    [[ -e $link || -L $link ]] || cannot_write "$in_user_folder"
    # A link that leads nowhere holds nothing to lose.
    [[ ! -e $link ]] && ln -sfT -- "$path" "$link" && continue
    fail "the dataset ${in_dataset_names[i]} would appear at $link, where you already have something else" \
      "Move that away on the cluster, or take the dataset out of the job file to use your own."
  done
}
