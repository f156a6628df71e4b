// What kind of value a schema asks for, and the edits that change that. Each touches only its own keys.

import { Names, Pointer, isBare, isLine, isObject, parts, replaceKeys, typesOf } from "./text.js";

const text = () => ({ type: "string" });
const RANGE = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"];

/** `make` is given what the value was at first. `limits` mean something only for that kind. */
export const KINDS = {
  string: { label: "Text", make: text, limits: ["minLength", "maxLength", "format", "pattern"] },
  choice: { label: "One of a list", make: () => ({ type: "string", enum: [] }) },
  number: { label: "Number", make: () => ({ type: "number" }), limits: RANGE },
  integer: { label: "Whole number", make: () => ({ type: "integer" }), limits: RANGE },
  boolean: { label: "Yes or no", make: () => ({ type: "boolean" }) },
  group: { label: "Group of fields", make: () => ({ type: "object", properties: new Names() }) },
  list: { label: "List", make: (items) => ({ type: "array", items }), limits: ["minItems", "maxItems", "uniqueItems"] },
  map: { label: "Values by any name", make: (each) => ({ type: "object", additionalProperties: each }) },
  either: { label: "One of several types", make: (first) => ({ anyOf: [first, first.type === "string" ? { type: "number" } : text()] }) },
  any: { label: "Anything", make: () => ({}) },
};

const SHAPING = [
  ...["type", "enum", "const", "$ref", "anyOf", "oneOf", "discriminator", "items", "prefixItems"],
  ...["properties", "required", "additionalProperties"],
];
const LIMITS = Object.values(KINDS).flatMap(({ limits = [] }) => limits);
const NOTES = ["title", "description", "default", "examples", "$defs", "definitions"];

const isNull = (schema) => isBare(schema) && schema.type === "null";
const without = (schema, keys) => Object.entries(schema).filter(([key]) => !keys.includes(key));

/** The keyword of a schema that is nothing but a union. One schema in an `allOf` is a union of one. */
function unionIn(schema) {
  const [key, ...more] = [...SHAPING, "allOf"].filter((each) => each in schema && each !== "discriminator");
  const isUnion = key === "anyOf" || key === "oneOf" || (key === "allOf" && schema.allOf?.length === 1);
  return isUnion && !more.length && Array.isArray(schema[key]) && schema[key].every(isObject) ? key : null;
}

export const branchesOf = (schema) => (unionIn(schema) ? schema[unionIn(schema)] : []);
export const optionsOf = (schema) => branchesOf(schema).filter((each) => !isNull(each));

/** The schema, and those that it only wraps. The last one says what kind of value it is. */
export function layersOf(schema) {
  const options = optionsOf(schema);
  return options.length === 1 ? [schema, ...layersOf(options[0])] : [schema];
}

export const choicesOf = (schema) => ("const" in schema ? [schema.const] : [schema.enum ?? []].flat().filter((each) => each !== null));

/** A key of KINDS, the schema that it points to, or "other". */
export function kindOf(schema) {
  if ("$ref" in schema) return schema.$ref instanceof Pointer ? schema.$ref.target : "other";
  if (optionsOf(schema).length) return "either";
  const [type, ...more] = typesOf(schema);
  if (more.length || "prefixItems" in schema) return "other";
  const isListed = "enum" in schema !== "const" in schema && choicesOf(schema).every(isLine);
  if (isListed && (type ?? "string") === "string") return "choice";
  if ((type ?? "object") === "object" && schema.properties) return "group";
  if (type === "object") return isObject(schema.additionalProperties) ? "map" : "other";
  if (type === "array") return isObject(schema.items) ? "list" : "other";
  if (type) return ["string", "number", "integer", "boolean"].includes(type) ? type : "other";
  return without(schema, NOTES).length ? "other" : "any";
}

/** The keys that hold an answer to more than its kind does. */
export function limitsOf(schema) {
  const own = { choice: ["enum", "const"], group: ["properties", "required"], list: ["items"], map: ["additionalProperties"] };
  const shown = ["type", "$ref", "discriminator", unionIn(schema), ...NOTES, ...(own[kindOf(layersOf(schema).at(-1))] ?? [])];
  return without(schema, shown).map(([key]) => key);
}

function listsNull(schema) {
  const hasType = [schema.type].flat().includes("null");
  if (!Array.isArray(schema.enum)) return hasType && typesOf(schema).length > 0 && !("const" in schema);
  return schema.enum.includes(null) && (hasType || !schema.type);
}

export const mayBeEmpty = (schema) => layersOf(schema).some((layer) => branchesOf(layer).some(isNull) || listsNull(layer));

export function allowEmpty(schema) {
  if (mayBeEmpty(schema)) return;
  if (unionIn(schema) === "anyOf" && !limitsOf(schema).length) return void schema.anyOf.push({ type: "null" });
  const inner = Object.fromEntries(without(schema, NOTES));
  replaceKeys(schema, [["anyOf", [inner, { type: "null" }]], ...without(schema, Object.keys(inner))]);
}

export function refuseEmpty(schema, root) {
  for (const layer of layersOf(schema).reverse()) {
    const branches = branchesOf(layer);
    branches.splice(0, Infinity, ...optionsOf(layer));
    if (Array.isArray(layer.type)) layer.type = typesOf(layer).length === 1 ? typesOf(layer)[0] : typesOf(layer);
    if (Array.isArray(layer.enum)) layer.enum = choicesOf(layer);
    if (layer.default === null) delete layer.default;
    unwrap(layer, root);
  }
}

export function removeOption(schema, option, root) {
  branchesOf(schema).splice(branchesOf(schema).indexOf(option), 1);
  unwrap(schema, root);
}

/** A union of one becomes that one, unless both have a key. */
function unwrap(schema, root) {
  const [only, ...more] = branchesOf(schema);
  const outer = without(schema, [unionIn(schema)]);
  if (!only || more.length || outer.some(([key]) => key in only)) return;
  replaceKeys(schema, [...Object.entries(only), ...outer]);
  for (const [{ $ref }] of parts(root)) if ($ref?.target === only) $ref.target = schema;
}

/** `earlier` keeps the keys of each kind that it has been, so that going back loses nothing. */
export function retype(outer, kind, earlier, root) {
  const wasNullable = mayBeEmpty(outer);
  const schema = layersOf(outer).at(-1);
  const former = Object.entries(schema).filter(([key]) => [...SHAPING, ...LIMITS, "default", "examples"].includes(key));
  earlier.set(kindOf(schema), former);
  const first = Object.fromEntries(earlier.values().next().value.filter(([key]) => !NOTES.includes(key)));
  if (wasNullable && mayBeEmpty(first)) refuseEmpty(first, root);
  const { make = () => ({ $ref: new Pointer(kind) }), limits = [] } = isObject(kind) ? {} : (KINDS[kind] ?? {});
  const keys = earlier.get(kind) ?? [...Object.entries(make(first)), ...former.filter(([key]) => limits.includes(key))];
  replaceKeys(schema, [...keys, ...without(schema, former.map(([key]) => key))]);
  if (wasNullable) allowEmpty(outer);
  else if (mayBeEmpty(outer)) refuseEmpty(outer, root);
}

export function setChoices(schema, choices) {
  if ("const" in schema && choices.length === 1) return void (schema.const = choices[0]);
  delete schema.const;
  schema.enum = schema.enum?.includes(null) ? [...choices, null] : choices;
}

export function setRequired(group, field, isRequired) {
  group.required = (group.required ?? []).filter((each) => each !== field);
  if (isRequired) group.required.push(field);
  if (!group.required.length) delete group.required;
}
