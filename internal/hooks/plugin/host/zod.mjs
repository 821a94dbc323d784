// Stands in for the part of Zod that tools' arguments use, where Zod is not installed.
// Types keep their definitions as Zod 4 does, so schema.mjs describes both alike.

/** @typedef {{type: string, checks?: {def: Record<string, any>}[]} & Record<string, any>} Definition */

/** @type {(holds: unknown, message: string) => void} */
function expect(holds, message) {
  if (!holds) throw new Error(message);
}

const isObject = (/** @type {unknown} */ v) => typeof v === "object" && v !== null && !Array.isArray(v);

/** @type {Record<string, (def: Definition, value: any) => unknown>} */
const parsers = {
  any: (_, v) => v,
  null: (_, v) => (expect(v === null, "expected null"), v),
  enum: (def, v) => (expect(def.values.includes(v), `expected one of ${def.values.join(", ")}`), v),
  optional: (def, v) => (v === undefined ? v : def.innerType.parse(v)),
  nullable: (def, v) => (v === null ? v : def.innerType.parse(v)),
  default: (def, v) => (v === undefined ? structuredClone(def.defaultValue) : def.innerType.parse(v)),
  pipe: (def, v) => def.transform(def.in.parse(v)),
  array: (def, v) => (expect(Array.isArray(v), "expected an array"), v.map((/** @type {unknown} */ item) => def.element.parse(item))),
  record(def, v) {
    expect(isObject(v), "expected an object");
    return Object.fromEntries(Object.entries(v).map(([name, item]) => [name, def.valueType.parse(item)]));
  },
  object(def, v) {
    expect(isObject(v), "expected an object");
    const fields = Object.entries(def.shape).map(([name, type]) => [name, type.parse(v[name])]);
    return Object.fromEntries(fields.filter(([, item]) => item !== undefined));
  },
  union(def, v) {
    const fit = def.options.find((/** @type {Type} */ option) => option.safeParse(v).success);
    expect(fit, "it fits none of the choices");
    return fit.parse(v);
  },
};

class Type {
  /**
   * @param {Definition} def
   * @param {string} [description]
   */
  constructor(def, description) {
    this.def = def;
    this.description = description;
  }

  /** @param {any} value */
  parse(value) {
    const parser = parsers[this.def.type];
    if (!parser) expect(typeof value === this.def.type, `expected a ${this.def.type}`);
    const parsed = parser ? parser(this.def, value) : value;
    for (const { def } of this.def.checks ?? []) expect(def.holds(parsed), def.message);
    return parsed;
  }

  /** @param {unknown} value */
  safeParse(value) {
    try {
      return { success: true, data: this.parse(value) };
    } catch (error) {
      return { success: false, error: { issues: [{ path: [], message: /** @type {Error} */ (error).message }] } };
    }
  }

  /** @type {(holds: (value: any) => unknown, message: string, facts?: object) => Type} */
  #check = (holds, message, facts) =>
    new Type({ ...this.def, checks: [...(this.def.checks ?? []), { def: { holds, message, ...facts } }] }, this.description);

  /** @type {(type: string, more?: object) => Type} */
  #wrap = (type, more) => new Type({ type, innerType: this, ...more });

  describe = (/** @type {string} */ text) => new Type(this.def, text);
  optional = () => this.#wrap("optional");
  nullable = () => this.#wrap("nullable");
  nullish = () => this.nullable().optional();
  default = (/** @type {unknown} */ defaultValue) => this.#wrap("default", { defaultValue });
  transform = (/** @type {Function} */ transform) => new Type({ type: "pipe", in: this, transform });
  trim = () => this.transform((/** @type {string} */ text) => text.trim());
  array = () => new Type({ type: "array", element: this });
  refine = (/** @type {(value: any) => unknown} */ holds, /** @type {any} */ why) => this.#check(holds, why?.message ?? why ?? "it is not valid");
  min = (/** @type {number} */ n) =>
    this.#check((v) => (v.length ?? v) >= n, `expected at least ${n}`, this.def.type === "number" ? { check: "greater_than", value: n, inclusive: true } : { check: "min_length", minimum: n });
  max = (/** @type {number} */ n) =>
    this.#check((v) => (v.length ?? v) <= n, `expected at most ${n}`, this.def.type === "number" ? { check: "less_than", value: n, inclusive: true } : { check: "max_length", maximum: n });
  length = (/** @type {number} */ n) => this.min(n).max(n);
  nonempty = () => this.min(1);
  nonnegative = () => this.min(0);
  positive = () => this.#check((v) => v > 0, "expected more than 0", { check: "greater_than", value: 0 });
  int = () => this.#check(Number.isInteger, "expected a whole number", { format: "safeint" });
  regex = (/** @type {RegExp} */ pattern) => this.#check((v) => v.search(pattern) >= 0, `expected a match for ${pattern}`, { format: "regex", pattern });
  url = () => this.#check((v) => URL.canParse(v), "expected a URL");
  email = () => this.#check((v) => /^[^@\s]+@[^@\s]+$/.test(v), "expected an email address");
}

export const z = {
  string: () => new Type({ type: "string" }),
  number: () => new Type({ type: "number" }),
  int: () => z.number().int(),
  boolean: () => new Type({ type: "boolean" }),
  null: () => new Type({ type: "null" }),
  any: () => new Type({ type: "any" }),
  unknown: () => z.any(),
  enum: (/** @type {unknown[]} */ values) => new Type({ type: "enum", values: Object.values(values) }),
  literal: (/** @type {unknown} */ value) => z.enum([value]),
  array: (/** @type {Type} */ element) => element.array(),
  optional: (/** @type {Type} */ inner) => inner.optional(),
  object: (/** @type {Record<string, Type>} */ shape) => new Type({ type: "object", shape }),
  record: (/** @type {Type[]} */ ...types) => new Type({ type: "record", valueType: types.at(-1) }),
  union: (/** @type {Type[]} */ options) => new Type({ type: "union", options }),
};

export default z;
