#!/bin/sh
# Installs specwatch, with its shell completions and man page.
set -eu

usage() {
  cat <<'END'
usage: install.sh [--prefix DIR] [--from SOURCE] [--service] [--uninstall]

  --prefix DIR    where to install; ~/.local by default
  --from SOURCE   a git URL, or a release archive (a .tar.gz file or URL);
                  by default, the checkout or archive that this script is in
  --service       also install and start the background service
  --uninstall     remove specwatch and its service; projects and histories stay
END
}

fail() {
  echo "install.sh: $*" >&2
  exit 1
}

need() {
  command -v "$1" >/dev/null 2>&1 || fail "$2"
}

prefix=$HOME/.local from='' service='' uninstall=''
while [ $# -gt 0 ]; do
  case $1 in
  --prefix=*) prefix=${1#*=} ;;
  --from=*) from=${1#*=} ;;
  --prefix | --from)
    [ $# -gt 1 ] || { usage >&2 && exit 2; }
    if [ "$1" = --prefix ]; then prefix=$2; else from=$2; fi
    shift
    ;;
  --service) service=1 ;;
  --uninstall) uninstall=1 ;;
  -h | --help) usage && exit ;;
  *) usage >&2 && exit 2 ;;
  esac
  shift
done
case $prefix in /*) ;; *) prefix=$PWD/$prefix ;; esac

program=$prefix/bin/specwatch
bash_file=$prefix/share/bash-completion/completions/specwatch
zsh_file=$prefix/share/zsh/site-functions/_specwatch
fish_file=$prefix/share/fish/vendor_completions.d/specwatch.fish
man_file=$prefix/share/man/man1/specwatch.1

# service_is STATES succeeds if the user's service runs this copy and is in such a state.
service_is() {
  state=$("$program" service status --json 2>/dev/null) || return 1
  echo "$state" | grep -Eq "\"state\": \"($1)\"" && echo "$state" | grep -q '"thisCopy": true'
}

if [ -n "$uninstall" ]; then
  if service_is 'running|starting|stopped'; then
    "$program" service uninstall
  fi
  rm -f "$program" "$bash_file" "$zsh_file" "$fish_file" "$man_file"
  echo "Removed specwatch from $prefix."
  exit
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch" "$program.new"' EXIT
trap 'exit 1' INT TERM HUP

case $from in
'') source=$(dirname -- "$0") ;;
*.tar.gz | *.tgz)
  case $from in
  *://*)
    need curl "curl is needed to download $from."
    curl -fsSL -o "$scratch/release.tar.gz" -- "$from" || fail "could not download $from."
    ;;
  *) cp -- "$from" "$scratch/release.tar.gz" ;;
  esac
  source=$scratch/release
  mkdir "$source"
  tar -xzf "$scratch/release.tar.gz" -C "$source" --strip-components 1 || fail "$from is not a release archive."
  ;;
*)
  need git "git is needed to install from $from."
  source=$scratch/source
  git clone --quiet --depth 1 -- "$from" "$source" || fail "could not clone $from."
  ;;
esac

if [ -d "$source/cmd/specwatch" ]; then
  need go "Go is not installed, or not on PATH. Get Go 1.27 or later from https://go.dev/dl/, or install --from a release archive."
  echo "Building specwatch..."
  (cd -- "$source" && CGO_ENABLED=0 go build -o "$scratch/specwatch" ./cmd/specwatch) || fail "the build failed; nothing was changed."
elif [ -f "$source/specwatch" ]; then
  cp -- "$source/specwatch" "$scratch/specwatch"
else
  fail "there is neither a checkout nor a release in $source. Use --from."
fi

# A rename replaces a program that is running without disturbing it, and never leaves half of one.
mkdir -p "$prefix/bin" || fail "cannot write to $prefix. Choose another --prefix."
cp "$scratch/specwatch" "$program.new"
chmod 755 "$program.new"
"$program.new" version >/dev/null || fail "that program does not run on this machine; nothing was changed."
mv -f "$program.new" "$program"

# generate FILE ARGS... saves what specwatch prints.
generate() {
  file=$1
  shift
  mkdir -p "$(dirname "$file")"
  "$program" "$@" >"$file"
}
generate "$bash_file" completion bash
generate "$zsh_file" completion zsh
generate "$fish_file" completion fish
generate "$man_file" man
echo "Installed $("$program" version) as $program."

if service_is 'running|starting'; then
  "$program" service restart
fi
if [ -n "$service" ]; then
  "$program" service install
fi

case :$PATH: in
*:"$prefix/bin":*) ;;
*) echo "$prefix/bin is not on your PATH. Add this to your shell's profile: export PATH=\"$prefix/bin:\$PATH\"" ;;
esac
