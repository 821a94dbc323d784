# shellcheck shell=bash
# OpenCode's SDK and a browser for the server's tests; TypeScript and a linter for the web page.
from_npm server @opencode-ai/sdk@1.18 playwright-core@1 typescript@5 oxlint@1
from_apt chromium chromium fonts-dejavu-core
