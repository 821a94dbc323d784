// Describes and checks a tool's arguments. Plugins bring their own copies of Zod 3
// or 4, or none, so this reads the types' definitions and imports no Zod itself.

/** @typedef {Record<string, any>} Schema */

const isZod = (/** @type {any} */ type) => typeof type?.safeParse === "function";

/** @returns {Record<string, any>} the fields of a shape, or of a whole `z.object` */
const fieldsOf = (/** @type {any} */ args) => (isZod(args) ? (args.shape ?? args.def.shape) : (args ?? {}));

/** @returns {Schema} what one check of a number, string or array says */
function constraint(/** @type {string} */ kind, /** @type {any} */ check) {
  const def = check._zod?.def ?? check.def ?? check;
  const unit = kind === "array" ? "Items" : "Length";
  if (def.format === "safeint" || def.kind === "int") return { type: "integer" };
  if (def.format === "regex") return { pattern: def.pattern.source };
  if (def.check === "min_length") return { [`min${unit}`]: def.minimum };
  if (def.check === "max_length") return { [`max${unit}`]: def.maximum };
  if (def.check === "greater_than") return { [def.inclusive ? "minimum" : "exclusiveMinimum"]: def.value };
  if (def.check === "less_than") return { [def.inclusive ? "maximum" : "exclusiveMaximum"]: def.value };
  return {};
}

/** @type {(def: any, kind: string, depth: number) => Schema} */
function bare(def, kind, depth) {
  const of = (/** @type {unknown} */ type) => describe(type, depth + 1);
  switch (kind) {
    case "string": case "number": case "boolean": case "null":
      return Object.assign({ type: kind }, ...[def, ...(def.checks ?? [])].map((check) => constraint(kind, check)));
    case "array":
      return Object.assign({ type: kind, items: of(def.element ?? def.type) }, ...(def.checks ?? []).map((/** @type {unknown} */ check) => constraint(kind, check)));
    case "tuple":
      return { type: "array", items: { anyOf: def.items.map(of) } };
    case "object":
      return toJSONSchema(typeof def.shape === "function" ? def.shape() : def.shape, depth + 1);
    case "record":
      return { type: "object", additionalProperties: of(def.valueType) };
    case "enum": case "nativeenum": case "literal": {
      const values = Object.values(def.entries ?? def.values ?? [def.value]);
      return values.every((v) => typeof v === "string") ? { type: "string", enum: values } : { enum: values };
    }
    case "union": case "discriminatedunion":
      return { anyOf: def.options.map(of) };
    case "nullable":
      return { anyOf: [of(def.innerType), { type: "null" }] };
    case "default":
      return { ...of(def.innerType), default: typeof def.defaultValue === "function" ? def.defaultValue() : def.defaultValue };
  }
  const inner = def.innerType ?? def.in ?? def.schema;
  return inner ? of(inner) : {};
}

/** @type {(type: any, depth: number) => Schema} */
function describe(type, depth) {
  if (!isZod(type)) return type; // it is JSON Schema already
  if (depth > 16) return {}; // it may refer to itself
  const def = type._zod?.def ?? type.def ?? type._def;
  const schema = bare(def, def.typeName?.slice("Zod".length).toLowerCase() ?? def.type, depth);
  return type.description ? { ...schema, description: type.description } : schema;
}

/** @type {(args: unknown, depth?: number) => Schema} */
export function toJSONSchema(args, depth = 0) {
  const fields = Object.entries(fieldsOf(args));
  const required = fields.filter(([, type]) => isZod(type) && !type.safeParse(undefined).success).map(([name]) => name);
  const properties = Object.fromEntries(fields.map(([name, type]) => [name, describe(type, depth)]));
  return { type: "object", properties, ...(required.length > 0 && { required }) };
}

/**
 * Returns the values with their defaults filled in, or throws words for the model.
 * @param {unknown} args
 * @param {Record<string, unknown>} values
 */
export function parseArgs(args, values) {
  /** @type {Record<string, unknown>} */
  const parsed = {};
  for (const [name, type] of Object.entries(fieldsOf(args))) {
    const { data, error } = isZod(type) ? type.safeParse(values[name]) : { data: values[name], error: null };
    if (error) throw new Error(`${[name, ...error.issues[0].path].join(".")}: ${error.issues[0].message}; correct the arguments and call again`);
    if (data !== undefined) parsed[name] = data;
  }
  return parsed;
}
