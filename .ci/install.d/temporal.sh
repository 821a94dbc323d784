# shellcheck shell=bash
from_conda temporal temporalio-cli
