// Turns what was dropped or picked into files, each with the folder that it belongs in.

// What operating systems, Office and version control leave in folders.
const CLUTTER = /^(\.|~\$|__MACOSX$|Thumbs\.db$|desktop\.ini$)/i;

const below = (folder, ...names) => [folder.replace(/\/$/, ""), ...names].join("/") || "/";

/** A find is `{folder, name, read}`, where `read` resolves to the File. Clutter has no `read`. */
export function* picked(files, folder) {
  for (const file of files) {
    const names = file.webkitRelativePath.split("/");
    const isClutter = names.slice(1).some((name) => CLUTTER.test(name));
    const read = isClutter ? null : async () => file;
    yield { folder: below(folder, ...names.slice(0, -1)), name: file.name, read };
  }
}

export function dropped(transfer, folder) {
  // A drop's items are gone once its event has been handled, so they are taken at once.
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const taken = items.map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
  return (async function* () {
    for (const [entry, file] of taken) yield* entry ? walk(entry, folder) : picked([file], folder);
  })();
}

async function* walk(entry, folder) {
  const { name } = entry;
  if (entry.isFile) return yield { folder, name, read: () => new Promise(entry.file.bind(entry)) };
  let children;
  try {
    children = await childrenOf(entry);
  } catch (error) {
    return yield { folder, name, read: () => Promise.reject(error) };
  }
  for (const child of children) {
    if (CLUTTER.test(child.name)) yield { folder, name: child.name, read: null };
    else yield* walk(child, below(folder, name));
  }
}

async function childrenOf(directory) {
  const reader = directory.createReader();
  const children = [];
  // A reader hands out a hundred or so at a time.
  for (let batch; (batch = await new Promise(reader.readEntries.bind(reader))).length; ) {
    children.push(...batch);
  }
  return children;
}
