# shellcheck shell=bash
# Functions for the scripts in install.d, which .ci/run sources in order. Programs
# go under $TOOLS, outside the checkout, and each script is a no-op the second time.

TOOLS=${REEVE_CI_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/reeve-ci}
mkdir -p "$TOOLS/bin"
export PATH="$TOOLS/bin:$PATH"

have() { command -v "$1" >/dev/null; }

# from_apt PROGRAM PACKAGE...
from_apt() {
	have "$1" && return
	shift
	local sudo=
	[ "$(id -u)" = 0 ] || sudo=sudo
	$sudo apt-get update -qq
	$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
}

# from_conda PROGRAM PACKAGE
from_conda() {
	have "$1" && return
	micromamba create -y -q -p "$TOOLS/conda/$1" -c conda-forge "$2"
	ln -sf "$TOOLS/conda/$1/bin/$1" "$TOOLS/bin/$1"
}

# from_go PROGRAM PACKAGE@VERSION
from_go() { have "$1" || GOBIN="$TOOLS/bin" go install "$2"; }

# from_npm NAME PACKAGE@VERSION... installs into $TOOLS/npm/NAME and puts its programs on the path.
from_npm() {
	local dir="$TOOLS/npm/$1"
	shift
	if [ "$(cat "$dir/installed" 2>/dev/null)" != "$*" ]; then
		mkdir -p "$dir"
		npm install --prefix "$dir" --no-audit --no-fund --loglevel=error "$@"
		echo "$*" >"$dir/installed"
	fi
	export PATH="$dir/node_modules/.bin:$PATH"
}
