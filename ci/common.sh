# shellcheck shell=bash
# What the benchmarks and the guest share.

repo=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")

refuse() {
  echo "$1; see --help" >&2
  exit 2
}

need_tools() {
  local tool
  for tool; do command -v "$tool" > /dev/null || refuse "$tool is not installed"; done
}

# Exports BOOTLAB as an absolute path: the caller's choice, or a release build.
choose_binary() {
  if [[ -z ${BOOTLAB:-} ]]; then
    cargo build --release --locked --manifest-path "$repo/Cargo.toml" --workspace --bins
    BOOTLAB=${CARGO_TARGET_DIR:-$repo/target}/release/bootlab
  fi
  BOOTLAB=$(realpath "$(command -v "$BOOTLAB")") || refuse "BOOTLAB does not name a program"
  export BOOTLAB
}

# example_test NAME: builds examples/cargo-test/tests/NAME.rs, and prints the path of its binary.
example_test() {
  cargo test --no-run --quiet --locked --workspace --manifest-path "$repo/Cargo.toml" --message-format json |
    jq --raw-output --arg file "$repo/examples/cargo-test/tests/$1.rs" 'select(.target.src_path == $file).executable'
}

# digest_of DIR PATH...: a short digest of the files at those paths under DIR.
digest_of() { (cd "$1" && find "${@:2}" -type f -print0 | sort -z | xargs -0 sha256sum | sha256sum | cut -c 1-12); }
