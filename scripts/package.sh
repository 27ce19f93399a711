# shellcheck shell=bash
# Wraps target/release/weir in the release archive. Expects to run in the checkout.

write_archive() {
  local weir=target/release/weir name folder
  if libraries_of "$weir" | grep -E 'lib(ssl|crypto|z|zstd|sasl2|curl)[.-]'; then
    step "$weir needs these libraries, which other machines may lack"
    exit 1
  fi
  name=$("$weir" --version | tr ' ' -)-$(rustc --print host-tuple)
  folder=target/dist/$name
  rm -rf "$folder"
  mkdir -p "$folder/completions"
  cp -R "$weir" LICENSE README.md ARCHITECTURE.md docs deploy "$folder"
  "$weir" completions bash >"$folder/completions/weir.bash"
  "$weir" completions fish >"$folder/completions/weir.fish"
  "$weir" completions zsh >"$folder/completions/_weir"
  third_party_licenses >"$folder/THIRD-PARTY-LICENSES"
  chmod -R u=rwX,go=rX "$folder"
  (
    cd target/dist || exit
    tar --owner=0 --group=0 --numeric-owner -czf "$name.tar.gz" "$name"
    rm -r "$name"
    if have sha256sum; then sha256sum "$name.tar.gz"; else shasum -a 256 "$name.tar.gz"; fi \
      >"$name.tar.gz.sha256"
  )
  echo "$folder.tar.gz"
}

libraries_of() { if have otool; then otool -L "$1"; else ldd "$1"; fi; }

# Each crate that went into the binary or its page, with the licence texts that it carries.
third_party_licenses() {
  local crate version license
  cargo tree --locked -p weir-console -p weir-frontend --features weir-console/vendored \
    --edges normal,build --prefix none --format '{p}|{l}' |
    sed -E '/^(weir-|$)/d; s/ \(\*\)$//; s/ \(proc-macro\)//; s/ v([^|]*)\|/ \1 /' | sort -u |
    while read -r crate version license; do
      printf '\n==== %s %s: %s\n\n' "$crate" "$version" "$license"
      find "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*/"$crate-$version" -maxdepth 2 -type f \
        \( -iname 'licen[cs]e*' -o -iname 'notice*' -o -iname 'copying*' \) -exec cat {} +
    done
}
