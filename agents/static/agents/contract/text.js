// A JSON Schema as something to edit in place, and as text again. What is not edited comes back
// as it was written. In between, `properties` and `$defs` are Names, `required` lists members of
// `properties`, and a `$ref` is a Pointer, so that each of them follows a renaming.

/** Of `{name, schema}`. Unlike an object's keys, two may be blank or alike while they are typed. */
export class Names extends Array {}

export class Pointer {
  constructor(target, written = "#") {
    Object.assign(this, { target, written });
  }
}

export const SHARED = ["$defs", "definitions"];
const NAMED = ["properties", ...SHARED];
const BY_KEY = ["patternProperties", "dependentSchemas"];
const LISTED = ["allOf", "anyOf", "oneOf", "prefixItems"];
const SINGLE = [
  ...["items", "contains", "additionalProperties", "propertyNames", "not", "if", "then", "else"],
  ...["unevaluatedItems", "unevaluatedProperties", "contentSchema"],
];

const standIns = new WeakMap(); // each `{}` that stands for `true`, or for a missing key
const typeLists = new WeakSet(); // each `anyOf` that was written as `type: [...]`

export const isObject = (value) => value instanceof Object && !Array.isArray(value);
export const isLine = (value) => typeof value === "string" && /^\S(.*\S)?$/.test(value);
export const typesOf = ({ type = [] }) => [type].flat().filter((each) => each !== "null");
export const isBare = (schema) => isObject(schema) && Object.keys(schema).join() === "type";

export function replaceKeys(schema, entries) {
  for (const key of Object.keys(schema)) delete schema[key];
  Object.assign(schema, Object.fromEntries(entries));
}

/** Yields each schema before it looks inside, so the caller may open it. */
export function* parts(schema, path = []) {
  if (!isObject(schema)) return;
  yield [schema, path];
  for (const [key, held] of Object.entries(schema)) {
    if (SINGLE.includes(key)) yield* parts(held, [...path, key]);
    else if (held instanceof Names) for (const each of held) yield* parts(each.schema, [...path, key, each.name]);
    else if (LISTED.includes(key) || BY_KEY.includes(key)) {
      for (const [step, each] of Object.entries(held ?? {})) yield* parts(each, [...path, key, step]);
    }
  }
}

/** Null unless it is a group of fields that can be written back unchanged. */
export function read(text) {
  const squeezed = (json) => json.replace(/\s/g, "");
  if (["", "{}"].includes(squeezed(text))) return { type: "object", properties: new Names() };
  try {
    const root = JSON.parse(text, (_, value, { source } = {}) => (typeof value === "number" ? exact(source) : value));
    const byPath = new Map();
    for (const [schema, path] of parts(root)) byPath.set(pointerTo(path), open(schema));
    for (const schema of byPath.values()) link(schema, byPath);
    const isGroup = root.properties instanceof Names && (root.type ?? "object") === "object";
    // JavaScript sorts keys like "7", and keeps the last of two that are alike.
    return isGroup && squeezed(write(root)) === squeezed(text) ? root : null;
  } catch {
    return null;
  }
}

/** JavaScript would round a long number, and write 1.0 as 1. */
function exact(source) {
  return source && JSON.rawJSON && String(Number(source)) !== source ? JSON.rawJSON(source) : Number(source);
}

/** A number box also takes 007 and .5, which JSON does not. */
export const typedNumber = (typed) => (/^-?[1-9]\d*$/.test(typed) ? exact(typed) : Number(typed));

function standIn(value) {
  if (value !== true && value !== undefined) return value;
  const anything = {};
  standIns.set(anything, value);
  return anything;
}

function open(schema) {
  for (const key of NAMED.filter((each) => each in schema)) {
    schema[key] = Names.from(Object.entries(schema[key]), ([name, held]) => ({ name, schema: standIn(held) }));
    if (!schema[key].every((each) => isLine(each.name) && isObject(each.schema))) throw new TypeError(key);
  }
  const { properties, required } = schema;
  if (properties && required) schema.required = required.map((name) => properties.find((each) => each.name === name) ?? name);
  const types = typesOf(schema);
  if (types.length > 1) {
    if (["anyOf", "oneOf", "enum", "const", "items", "properties"].some((key) => key in schema)) return schema;
    const options = schema.type.map((type) => ({ type }));
    typeLists.add(options);
    replaceKeys(schema, Object.entries(schema).map((entry) => (entry[0] === "type" ? ["anyOf", options] : entry)));
  } else if (types[0] === "array") schema.items = standIn(schema.items);
  else if (types[0] === "object" && !properties) schema.additionalProperties = standIn(schema.additionalProperties);
  return schema;
}

function link(schema, byPath) {
  const linked = (written) => {
    const target = byPath.get(spelledPlainly(written));
    return target ? new Pointer(target, written) : written;
  };
  if (schema.$ref) schema.$ref = linked(schema.$ref);
  const mapping = schema.discriminator?.mapping ?? {};
  for (const tag of Object.keys(mapping)) mapping[tag] = linked(mapping[tag]);
}

const pointerTo = (path) => ["#", ...path.map((step) => step.replaceAll("~", "~0").replaceAll("/", "~1"))].join("/");
const spelledPlainly = (written) => (typeof written === "string" ? decodeURIComponent(written) : null);

export function write(root) {
  const paths = new Map(parts(root));
  return JSON.stringify(root, (_, value) => closed(value, paths), 2);
}

function closed(value, paths) {
  if (value instanceof Names) return Object.fromEntries(value.map(({ name, schema }) => [name, schema]));
  if (value instanceof Pointer) {
    // Left as it was, it might point at whatever has taken its target's place.
    if (!paths.has(value.target)) return `${value.written} (removed)`;
    const now = pointerTo(paths.get(value.target));
    return now === spelledPlainly(value.written) ? value.written : `#${encodeURI(now.slice(1))}`;
  }
  if (!paths.has(value)) return value;
  if (standIns.has(value) && !Object.keys(value).length) return standIns.get(value);
  return Object.fromEntries(Object.entries(value).map(([key, held]) => {
    if (key === "required" && value.properties) {
      return [key, held.filter((each) => !each.schema || value.properties.includes(each)).map((each) => each.name ?? each)];
    }
    const types = typeLists.has(held) && held.every(isBare) && held.map(({ type }) => type);
    return types && new Set(types).size === held.length ? ["type", types] : [key, held];
  }));
}
