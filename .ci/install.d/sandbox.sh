# shellcheck shell=bash
# The toolchains that the tests run inside the sandbox.
from_apt curl curl
from_apt node nodejs
from_apt npm npm
from_apt cargo cargo
from_apt pytest python3-pytest python3-venv
