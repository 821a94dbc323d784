// Turns a plugin's `auth` and `provider` hooks into an entry of the `provider` setting.

/** @typedef {Record<string, any>} Loose */

/**
 * Returns the ids of the providers that a plugin has something for.
 * @param {Loose[]} all its hooks
 */
export const providersOf = (all) => [...new Set(all.flatMap((h) => [h.auth?.loader && h.auth.provider, h.provider?.models && h.provider.id]).filter(Boolean))];

/** @param {Loose} model one of OpenCode's API */
function settingOf({ name, api, limit, cost, capabilities: can, options, headers, variants }) {
  return {
    id: api?.id, name, limit, options, headers, variants, provider: { npm: api?.npm, api: api?.url },
    cost: cost && { input: cost.input, output: cost.output, cache_read: cost.cache?.read, cache_write: cost.cache?.write },
    tool_call: can?.toolcall, reasoning: can?.reasoning, temperature: can?.temperature, attachment: can?.attachment,
  };
}

/**
 * As in OpenCode, a loader runs only for a provider that has a stored credential.
 * @param {Loose[]} all a plugin's hooks
 * @param {Loose} provider
 * @param {Loose | undefined} auth
 */
export async function provide(all, provider, auth) {
  const before = structuredClone(provider.models);
  /** @type {Loose} */
  const setting = {};
  for (const hooks of all) {
    if (hooks.provider?.id === provider.id && hooks.provider.models) {
      provider.models = await hooks.provider.models(provider, { auth });
      setting.whitelist = Object.keys(provider.models);
    }
    if (auth && hooks.auth?.provider === provider.id && hooks.auth.loader) {
      const { apiKey, baseURL, headers, fetch } = (await hooks.auth.loader(async () => auth, provider)) ?? {};
      if (fetch) throw new Error("its loader sends requests through a fetch of its own, and reeve sends them itself; use an API key");
      setting.options = { apiKey, baseURL, headers };
    }
  }
  const changed = Object.entries(provider.models).filter(([id, model]) => JSON.stringify(model) !== JSON.stringify(before[id]));
  if (changed.length > 0) setting.models = Object.fromEntries(changed.map(([id, model]) => [id, settingOf(model)]));
  return setting;
}
