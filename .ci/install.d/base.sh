# shellcheck shell=bash
from_apt gcc gcc libc6-dev # for the race detector
from_apt flock util-linux
from_apt ps procps
from_apt rg ripgrep
from_conda ruff ruff=0.16.9
if have micromamba; then
	from_conda golangci-lint golangci-lint=2.12.2
else
	from_go golangci-lint github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2
fi
