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
  group: { label: "Group of fields", keys: { type: "object" } },
  groups: { label: "List of groups", keys: listOf("object") },
};
export const NESTED = "nested";

const isObject = (value) => value instanceof Object && !Array.isArray(value);
const isLine = (value) => typeof value === "string" && /^\S(.*\S)?$/.test(value);
const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

export const isGroup = (type) => type === "group" || type === "groups";

/** The part of a field's schema that has the group's properties. */
const groupIn = (keys) => (keys.type === "array" ? keys.items : keys);

function typeOf(keys) {
  const { type, items, enum: choices } = keys;
  if (choices !== undefined) {
    return type === "string" && Array.isArray(choices) && choices.every(isLine) ? "choice" : NESTED;
  }
  const group = groupIn(keys);
  if (group?.type === "object") return group.properties ? (group === keys ? "group" : "groups") : NESTED;
  const fits = ({ keys }) => keys.type === type && same(keys.items, items);
  return Object.keys(TYPES).find((name) => fits(TYPES[name])) ?? NESTED;
}

function fieldsOf({ type = "object", properties = {}, required = [] }) {
  if (type !== "object" || !isObject(properties) || !Array.isArray(required)) return null;
  const entries = Object.entries(properties);
  if (!entries.every(([name, keys]) => isLine(name) && isObject(keys))) return null;
  if (!required.every((name) => Object.hasOwn(properties, name))) return null;
  return entries.map(([name, keys]) => {
    const type = typeOf(keys);
    const fields = isGroup(type) ? fieldsOf(groupIn(keys)) : [];
    return { name, keys, type: fields ? type : NESTED, fields: fields ?? [], required: required.includes(name) };
  });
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
  const fields = fieldsOf(schema);
  return fields && { schema, fields };
}

export function write({ schema, fields }) {
  return fields.some(({ name }) => name) ? JSON.stringify(withFields(schema, fields), null, 2) : "";
}

function withFields(schema, fields) {
  const named = fields.filter(({ name }) => name);
  const properties = Object.fromEntries(named.map((field) => [field.name, schemaOf(field)]));
  const required = named.filter((field) => field.required).map(({ name }) => name);
  return { type: "object", ...schema, properties, required: required.length || schema.required ? required : undefined };
}

function schemaOf({ type, keys, fields }) {
  if (type === "group") return withFields(keys, fields);
  return type === "groups" ? { ...keys, items: withFields(keys.items, fields) } : keys;
}

export function retype(field, type) {
  const { title, description } = field.keys; // any other key belongs to the former type
  const choices = type === "choice" ? [] : undefined;
  Object.assign(field, { type, keys: { ...TYPES[type].keys, title, description, enum: choices } });
}
