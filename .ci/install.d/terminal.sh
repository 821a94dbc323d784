# shellcheck shell=bash
# The terminal in which the interface is tested.
from_apt tmux tmux
