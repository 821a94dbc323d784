# shellcheck shell=bash
# The editor client, OpenCode's plugin library, three published plugins that contact
# no host, Bun, and the checkers of the plugin host's JavaScript.
from_apt node nodejs
from_apt npm npm
# The subshell keeps these off the PATH, where Bun would take Node's place in other tests.
(
	from_npm acp --ignore-scripts @agentclientprotocol/sdk@2.12.1 zod@4.6.7 ajv@8.17.1
	from_npm plugins --ignore-scripts @opencode-ai/plugin@1.18.33 sucrase@3.35.0 \
		@sureshsankaran/opencode-destructive-check@1.0.5 opencode-skills@0.1.7 opencode-beads@0.3.2
	from_npm host-checks --ignore-scripts typescript@5.9.3 @types/node@20.19.0 oxlint@1.89.0
	from_npm bun bun@1.4.4
)
