// An output contract as a list of fields, and back. What no field shows is carried along untouched.

const listOf = (type) => ({ type: "array", items: { type } });

export const TYPES = {
  string: { label: "Text", keys: { type: "string" } },
  choice: { label: "One of", keys: { type: "string" } },
  number: { label: "Number", keys: { type: "number" } },
  integer: { label: "Whole number", keys: { type: "integer" } },
  boolean: { label: "Yes or no", keys: { type: "boolean" } },
  strings: { label: "List of texts", keys: listOf("string") },
  numbers: { label: "List of numbers", keys: listOf("number") },
};
export const NESTED = "nested";

const isObject = (value) => value instanceof Object && !Array.isArray(value);
const isLine = (value) => typeof value === "string" && /^\S(.*\S)?$/.test(value);
const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

function typeOf({ type, items, enum: choices }) {
  if (choices !== undefined) {
    return type === "string" && Array.isArray(choices) && choices.every(isLine) ? "choice" : NESTED;
  }
  const fits = ({ keys }) => keys.type === type && same(keys.items, items);
  return Object.keys(TYPES).find((name) => fits(TYPES[name])) ?? NESTED;
}

/** Null if writing it back could change it: JavaScript rounds long numbers, and sorts keys like "7". */
export function read(text) {
  let schema;
  try {
    schema = JSON.parse(text.trim() || "{}");
  } catch {
    return null;
  }
  const squeezed = (json) => json.replace(/\s/g, "") || "{}";
  if (!isObject(schema) || squeezed(JSON.stringify(schema)) !== squeezed(text)) return null;
  const { properties = {}, required = [] } = schema;
  if (!isObject(properties) || !Array.isArray(required)) return null;
  const entries = Object.entries(properties);
  if (!entries.every(([name, keys]) => isLine(name) && isObject(keys))) return null;
  if (!required.every((name) => Object.hasOwn(properties, name))) return null;
  const fields = entries.map(([name, keys]) => ({
    name,
    keys,
    type: typeOf(keys),
    required: required.includes(name),
  }));
  return { schema, fields };
}

export function write({ schema, fields }) {
  const named = fields.filter(({ name }) => name);
  if (!named.length) return "";
  const properties = Object.fromEntries(named.map(({ name, keys }) => [name, keys]));
  const required = named.filter((field) => field.required).map(({ name }) => name);
  return JSON.stringify({ type: "object", ...schema, properties, required }, null, 2);
}

export function retype(field, type) {
  const { title, description } = field.keys; // any other key belongs to the former type
  const choices = type === "choice" ? [] : undefined;
  Object.assign(field, { type, keys: { ...TYPES[type].keys, title, description, enum: choices } });
}
