// JSON as it was written. JSON.parse would round a long number, and move a key such as "7" to the front.

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{},:]|[^\s"[\]{},:]+/g;
const MAX_DEPTH = 100; // beyond what the server takes, and well short of what would crash a tab

/** In `value`, an object is a Map and a number is its digits. Throws if it is not JSON, or is too deep. */
export function readExactly(json) {
  JSON.parse(json);
  const tokens = json.match(TOKEN);
  let [at, indented] = [0, ""];

  function read(depth) {
    const token = tokens[at++];
    if (depth > MAX_DEPTH) throw new RangeError("It is nested too deeply.");
    if (token === "[") return members("[", "]", depth, () => read(depth + 1));
    if (token === "{") return new Map(members("{", "}", depth, () => pair(depth + 1)));
    const isNumber = /^[-\d]/.test(token);
    const value = isNumber ? token : JSON.parse(token);
    indented += isNumber ? token : JSON.stringify(value);
    return value;
  }

  function pair(depth) {
    const key = read(depth);
    indented += `${tokens[at++]} `;
    return [key, read(depth)];
  }

  function members(opening, closing, depth, readOne) {
    const [found, newLine] = [[], `\n${"  ".repeat(depth)}`];
    indented += opening;
    while (tokens[at] !== closing) {
      indented += `${found.length ? tokens[at++] : ""}${newLine}  `;
      found.push(readOne());
    }
    indented += (found.length ? newLine : "") + tokens[at++];
    return found;
  }

  const value = read(0);
  return { value, indented };
}
