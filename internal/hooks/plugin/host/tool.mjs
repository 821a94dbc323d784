// Stands in for "@opencode-ai/plugin" where that is not installed.
import { z } from "./zod.mjs";

/**
 * @template T
 * @param {T} definition
 */
export const tool = (definition) => definition;
tool.schema = z;
