# shellcheck shell=bash
# The language servers, MCP servers and ast-grep that the tests talk to.
from_apt node nodejs
from_apt npm npm
from_npm mcp @modelcontextprotocol/server-everything@2026.8.31 @modelcontextprotocol/server-filesystem@2026.8.31
from_npm ast-grep @ast-grep/cli@0.51.3
from_npm language-servers typescript-language-server@5.1.3 typescript@5.9.3 pyright@1.1.414
from_go gopls golang.org/x/tools/gopls@v0.23.0
